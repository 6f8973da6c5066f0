import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { formatSection, joinParagraphs } from '../../../domain/text.js';
import type { AgentRequest } from '../agent.js';

/** Each agent program loads only its own instruction file, and few repositories have one for every program. */
const INSTRUCTION_FILES = [
  'AGENTS.md',
  'CLAUDE.md',
  '.claude/CLAUDE.md',
  '.claude/rules',
  'GEMINI.md',
  '.github/copilot-instructions.md',
];

function describeAnswerFormat(schema: Record<string, unknown>): string {
  return `A program reads your last message, so make it one JSON object and nothing else. Do not write it to a file. It is data that fits the JSON Schema below, not a copy of the schema. Leave out optional fields that you have nothing for.\n${JSON.stringify(schema)}`;
}

/** Returns `prompt` plus the instruction file names and the answer format, which Claude receives through its SDK. */
export function buildInitialPrompt({ prompt, schema, cwd }: AgentRequest): string {
  const files = INSTRUCTION_FILES.filter((name) => existsSync(join(cwd, name)));
  return joinParagraphs(
    prompt,
    files.length > 0 &&
      `The repository's instructions for agents are in ${files.join(', ')}. Begin by reading those that you have not been shown.`,
    formatSection(
      'How to answer',
      `Do the work first, without stopping to ask or to announce it. ${describeAnswerFormat(schema)}`,
    ),
  );
}

export function buildRepairPrompt(validationError: string, schema: Record<string, unknown>): string {
  return joinParagraphs(
    `Your last message could not be used. ${validationError} If work remains, finish it now; do not redo what is finished.`,
    describeAnswerFormat(schema),
  );
}
