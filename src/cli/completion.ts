import type { Command } from 'commander';
import { parse } from 'shell-quote';

// The scripts only forward the command line to `forman complete`, which derives candidates from the command
// definitions.

export const COMPLETION_SCRIPTS = {
  bash: `_forman() {
  local IFS=$'\\n' line=\${COMP_LINE:0:COMP_POINT}
  local word=\${line##* }
  COMPREPLY=($(forman complete -- "$line" 2>/dev/null))
  # Bash breaks words at a colon, which the ids of decisions have, and at an equals sign.
  [[ $word == *[:=]* ]] && COMPREPLY=("\${COMPREPLY[@]#*[:=]}")
  return 0
}
complete -o default -F _forman forman`,
  zsh: `_forman() {
  local -a found=(\${(f)"$(forman complete -- "\${words[1,CURRENT]}" 2>/dev/null)"})
  (( $#found )) && compadd -- $found || _files
}
compdef _forman forman`,
  fish: `function __forman_complete
  forman complete -- (commandline -cp | string collect) 2>/dev/null | string match -er .
  or __fish_complete_path (commandline -ct)
end
complete -c forman -f -a '(__forman_complete)'`,
};

/** Returns the arguments before the last word of `line`, unquoted and with variables expanded, and that word. */
function splitCommandLine(line: string): { words: string[]; partial: string } {
  const words = parse(line, process.env)
    .flatMap((entry) => (typeof entry === 'string' ? entry : 'pattern' in entry ? entry.pattern : []))
    .slice(1);
  const isWordStarted = !/(?<!\\)\s$/.test(line);
  return { partial: (isWordStarted && words.pop()) || '', words };
}

function findRepoOption(words: string[]): string | undefined {
  return words
    .flatMap((word, index) => (words[index - 1] === '--repo' ? word : (/^--repo=(.*)/s.exec(word)?.[1] ?? [])))
    .at(-1);
}

/**
 * Returns the completions for the last word of `line`. `getValues` lists the values of an argument or option, given its
 * placeholder name and the line's `--repo`.
 */
export async function listCompletions(
  program: Command,
  line: string,
  getValues: (name: string, repo: string | undefined) => Promise<string[]>,
): Promise<string[]> {
  const { words, partial } = splitCommandLine(line);
  const repo = findRepoOption(words);
  let command = program;
  let options = [...program.options];
  let argumentCount = 0;
  const findOptionWithValue = (word: string | undefined) =>
    options.find(({ long, required }) => required && long === word);
  for (const [index, word] of words.entries()) {
    if (word.startsWith('-') || findOptionWithValue(words[index - 1])) continue;
    const childCommand = command.commands.find((subcommand) => subcommand.name() === word);
    if (childCommand) [command, options] = [childCommand, [...childCommand.options, ...options]];
    else argumentCount++;
  }

  const inlineOption = /^(--[\w-]+)=/.exec(partial);
  const option = findOptionWithValue(inlineOption?.[1] ?? words.at(-1));
  const argument = command.registeredArguments[argumentCount];
  let completions: readonly string[];
  if (option) completions = option.argChoices ?? (await getValues(/<(\w+)>/.exec(option.flags)?.[1] ?? '', repo));
  else if (partial.startsWith('-')) completions = [...options.flatMap(({ long }) => long ?? []), '--help'];
  else if (argument) completions = argument.argChoices ?? (await getValues(argument.name(), repo));
  else
    completions = command
      .createHelp()
      .visibleCommands(command)
      .map((subcommand) => subcommand.name());
  return completions
    .map((completion) => (inlineOption && option ? inlineOption[0] + completion : completion))
    .filter((completion) => completion.startsWith(partial));
}
