/** Limits the parse attempts for a message with many braces. */
const MAX_START_CANDIDATES = 200;

/**
 * Returns true if `answer` has a property of `schema`. If all properties are optional, validation alone would accept a
 * progress line or a fragment of a truncated answer.
 */
export function hasKnownField(answer: unknown, schema: Record<string, unknown>): boolean {
  return Object.keys(Object(answer)).some((key) => key in Object(schema.properties));
}

/** Returns the JSON object at the end of `message`, or undefined. Models often wrap it in prose or a code fence. */
export function extractAnswer(message: string): unknown {
  const fences = [...message.matchAll(/^```(?:json)?\s*\n(\{[\s\S]*?\})\s*\n```/gm)].map(([, body = '']) => body);
  const end = message.lastIndexOf('}') + 1;
  const starts = [...message.matchAll(/\{\s*"/g)].slice(0, MAX_START_CANDIDATES);
  for (const text of [...starts.map(({ index }) => message.slice(index, end)), ...fences.reverse()]) {
    try {
      return JSON.parse(text);
    } catch {
      // Try the next candidate.
    }
  }
  return /^\{\s*\}$/m.test(message) ? {} : undefined;
}
