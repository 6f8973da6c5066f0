import { createHash } from 'node:crypto';
import { type MessagesBody, toBlocks, type Usage } from './messages-api.js';

const CHARACTERS_PER_TOKEN = 4;
const MIN_CACHED_TOKENS = 1024;
const LOOKBACK_BLOCKS = 20;

export type InputUsage = Required<Omit<Usage, 'output_tokens'>>;

interface Prefix {
  digest: string;
  tokenCount: number;
  isBreakpoint: boolean;
}

/** Lists the request's blocks in cache order. A deferred tool's definition counts where a message adds the tool. */
function listBlocks(body: MessagesBody): Record<string, unknown>[] {
  const tools = body.tools ?? [];
  // The API reads this block as a header, so it is no part of the prompt.
  const system = toBlocks(body.system).filter(
    (block) => block.type !== 'text' || !block.text.startsWith('x-anthropic-billing-header'),
  );
  const messageBlocks = body.messages.flatMap(({ role, content }) =>
    toBlocks(content).map((block) => ({
      role,
      ...block,
      ...(block.type === 'tool_addition' && { definition: tools.find(({ name }) => name === block.tool.name) }),
    })),
  );
  return [...tools.filter((tool) => !tool.defer_loading), ...system, ...messageBlocks];
}

function listPrefixes(body: MessagesBody): Prefix[] {
  const hash = createHash('sha256').update(body.model);
  let tokenCount = 0;
  return listBlocks(body).map(({ cache_control, ...block }) => {
    const text = JSON.stringify(
      Object.entries(block)
        .sort(([a], [b]) => a.localeCompare(b))
        .map(([, value]) => value),
    );
    tokenCount += Math.ceil(text.length / CHARACTERS_PER_TOKEN);
    return { digest: hash.update(text).copy().digest('hex'), tokenCount, isBreakpoint: cache_control !== undefined };
  });
}

/**
 * Returns a function that counts a request's input tokens as the Anthropic API documents its prompt cache: a prefix is
 * written at each breakpoint, and read if it ends within 20 blocks before one. Entries do not expire.
 */
export function createPromptCache(): (body: MessagesBody) => InputUsage {
  const cachedDigests = new Set<string>();
  return (body) => {
    const prefixes = listPrefixes(body);
    const breakpoints = prefixes.filter(
      ({ isBreakpoint, tokenCount }) => isBreakpoint && tokenCount >= MIN_CACHED_TOKENS,
    );
    const hits = breakpoints
      .flatMap((breakpoint) => prefixes.slice(0, prefixes.indexOf(breakpoint) + 1).slice(-LOOKBACK_BLOCKS))
      .filter(({ digest }) => cachedDigests.has(digest));
    const readCount = Math.max(0, ...hits.map(({ tokenCount }) => tokenCount));
    const cacheableCount = breakpoints.at(-1)?.tokenCount ?? 0;
    for (const { digest } of breakpoints) cachedDigests.add(digest);
    return {
      cache_read_input_tokens: readCount,
      cache_creation_input_tokens: cacheableCount - readCount,
      input_tokens: (prefixes.at(-1)?.tokenCount ?? 0) - cacheableCount,
    };
  };
}
