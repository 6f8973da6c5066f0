import { MAX_MESSAGE_LENGTH } from '../../decision/validate-answer.js';
import { truncate } from '../../text.js';
import type { RunDraft } from '../state.js';

const MAX_GUIDANCE_ENTRIES = 10;

export function addGuidance(run: RunDraft, text: string): void {
  run.guidance = [...run.guidance, truncate(text, MAX_MESSAGE_LENGTH)].slice(-MAX_GUIDANCE_ENTRIES);
}
