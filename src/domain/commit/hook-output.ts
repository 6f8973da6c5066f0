import type { MessageForm } from './message.js';

// Hooks report in free text, so these are only hints. Each is confirmed by running the hook again.

export interface MessageRejection {
  message: string;
  form: MessageForm;
  output: string;
}

export type MessageRequirements = Pick<MessageForm, 'hasSignOff' | 'maxLineLength' | 'allowedTypes'>;

const SIGN_OFF_PATTERN = /\bsign(ed)?[- ]?off|\bDCO\b|commit (-s|--signoff)\b/i;
const LENGTH_RULE_PATTERN = /long|exceed|max|limit|\bover\b|under|more than|at most|less|fewer|within|<=/i;
/** Matches 30 to 99, except in a ticket key or a version. */
const LENGTH_PATTERN = /(?<![\w.#-])[3-9]\d\b/g;
const TYPE_LIST_PATTERN = /\btype must be one of \[([\w, -]{1,500})\]/;
const BRANCH_RULE_PATTERN =
  /branch[ _-]?nam|commit[ -]to[ -]branch|(invalid|protected|bad) branch|\bbranch(es)?:? (\S+ )?(must|should|does|is (not|invalid))/i;
/** The word itself, or a conventional prefix as in `feature/NAME` and `(feat|fix)/NAME`. */
const BRANCH_HINT_PATTERN = /\bbranch\b|(?<![\w./-])(feature|feat|bugfix|hotfix|fix|chore)\)?\\?\//i;
const MISSING_PROGRAM_PATTERN = /command not found|: not found$|\(code 127\)/im;
const MESSAGE_RULE_PATTERN =
  /commit[ _-]?(messages?|msg|subjects?|titles?|lint)|gitlint|conventional commit|\bsubjects?\b|\b(issue|ticket|jira) (id|key|number)/i;
/** The wordings of GitHub's rulesets and GitLab's push rules. */
const STATED_PATTERN =
  /commit message (?:must match a given regex pattern: (.*\S)|does not follow the pattern '(.*)')/i;

/** Linters quote the rejected message, whose words must not be read as a rule. */
function removeQuotedMessage({ message, output }: MessageRejection): string {
  const lines = message.split('\n').filter((line) => line.includes(' '));
  return lines.reduce((text, line) => text.replaceAll(line, ''), output);
}

/** Returns `requirements` with those that `rejection` states. */
export function addRequirements(requirements: MessageRequirements, rejection: MessageRejection): MessageRequirements {
  const output = removeQuotedMessage(rejection);
  const longestLineLength = Math.max(...rejection.message.split('\n').map((line) => line.length));
  const limits = output
    .split('\n')
    .filter((line) => LENGTH_RULE_PATTERN.test(line))
    .flatMap((line) => (line.match(LENGTH_PATTERN) ?? []).map(Number))
    .filter((limit) => limit < longestLineLength);
  if (requirements.maxLineLength) limits.push(requirements.maxLineLength);
  return {
    hasSignOff: requirements.hasSignOff || SIGN_OFF_PATTERN.test(output),
    maxLineLength: limits.length > 0 ? Math.min(...limits) : null,
    allowedTypes: TYPE_LIST_PATTERN.exec(output)?.[1]?.match(/[\w-]+/g) ?? requirements.allowedTypes,
  };
}

/** True if the name `branch` may have caused a rejection with `output`. A silent hook rules out nothing. */
export function mayRejectBranchName(output: string, branch: string): boolean {
  const patterns = [BRANCH_RULE_PATTERN, BRANCH_HINT_PATTERN];
  return !output.trim() || output.includes(branch) || patterns.some((pattern) => pattern.test(output));
}

export function mentionsMessageRule(output: string): boolean {
  return MESSAGE_RULE_PATTERN.test(output) || SIGN_OFF_PATTERN.test(output);
}

/** Returns the regular expression that, according to a remote's `output`, commit messages must match. */
export function findStatedPattern(output: string): string | undefined {
  return STATED_PATTERN.exec(output)?.slice(1).find(Boolean);
}

export function mentionsMissingProgram(output: string): boolean {
  return MISSING_PROGRAM_PATTERN.test(output);
}

/** Returns the cause and the remedy for a `hook` that rejected every form of a message, of which `message` is one. */
export function describeMessageRejection(hook: string, message: string): [cause: string, remedy: string] {
  return [
    `The ${hook} hook rejected every form of the commit message, such as "${message.split('\n', 1)[0]}".`,
    'Make the hook accept a Conventional Commits subject or one that starts with the ticket key, or have it skip the commits for which FORMAN_TICKET is set.',
  ];
}

/**
 * True if the changes did not cause a rejection with `output`, given that a commit without changes was rejected with
 * `trialOutput`. A hook may print the branch and then fail for any reason, so its name alone is no evidence.
 */
export function isIndependentOfChanges(output: string, trialOutput: string): boolean {
  const patterns = [BRANCH_RULE_PATTERN, MISSING_PROGRAM_PATTERN];
  // Durations and counts of files differ between runs.
  const removeNumbers = (text: string): string => text.replace(/\d+/g, '');
  return (
    removeNumbers(output) === removeNumbers(trialOutput) ||
    patterns.some((pattern) => pattern.test(output) && pattern.test(trialOutput))
  );
}
