import { join } from 'node:path';
import { closest, distance } from 'fastest-levenshtein';
import { type ParseError, parse } from 'jsonc-parser';
import QuickLru from 'quick-lru';
import * as z from 'zod';
import { UserError } from '../domain/errors.js';
import { getTableValue, isTable } from '../domain/table.js';
import { describeJsonError } from './json-error.js';
import { type Layer, mergeLayers } from './layers.js';
import { type Environment, getUserConfigDirectory, PRIVATE_SETTINGS_FILE, SHARED_SETTINGS_FILE } from './paths.js';
import { type Settings, settingsSchema } from './schema.js';
import { applyTrust } from './trust/apply-trust.js';
import type { Trust } from './trust/evaluate.js';
import { normalizeSpaces, readUserFile } from './user-file.js';
import { readWorktreeInclude } from './worktree-include.js';

export function buildSettingsJsonSchema(): z.core.JSONSchema.JSONSchema {
  return z.toJSONSchema(settingsSchema, { io: 'input' });
}

function listKnownKeys(path: PropertyKey[]): string[] {
  let node: z.core.JSONSchema._JSONSchema | undefined = buildSettingsJsonSchema();
  for (const key of path) {
    if (typeof node !== 'object') break;
    const items: typeof node.items = node.items;
    node = node.properties?.[String(key)] ?? (Array.isArray(items) ? undefined : items) ?? node.additionalProperties;
  }
  if (typeof node !== 'object') return [];
  const names = typeof node.propertyNames === 'object' ? node.propertyNames.enum : undefined;
  return names?.map(String) ?? Object.keys(node.properties ?? {});
}

function formatSuggestion(input: string, knownNames: string[]): string {
  const lowerCaseNames = knownNames.map((name) => name.toLowerCase());
  const nearest = closest(input.toLowerCase(), lowerCaseNames);
  const isSimilar = nearest !== undefined && distance(input.toLowerCase(), nearest) <= Math.max(2, input.length / 3);
  return isSimilar
    ? `Did you mean "${knownNames[lowerCaseNames.indexOf(nearest)]}"?`
    : `Use one of: ${knownNames.join(', ')}.`;
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const formatKey = (path: PropertyKey[]): string => `"${path.map(String).join('.')}"`;
  if (issue.code === 'unrecognized_keys') {
    const knownNames = listKnownKeys(issue.path);
    return issue.keys
      .map((key) => `unknown key ${formatKey([...issue.path, key])}. ${formatSuggestion(key, knownNames)}`)
      .join(' ');
  }
  const actualValue = issue.input === undefined || isTable(issue.input) ? 'wrong' : JSON.stringify(issue.input);
  if (issue.code === 'invalid_value') {
    return `${formatKey(issue.path)} is ${actualValue}. ${formatSuggestion(String(issue.input), issue.values.map(String))}`;
  }
  return `${formatKey(issue.path)} is ${actualValue}: ${issue.message.replace(/^Invalid input: /, '').replace(/^./, (letter) => letter.toLowerCase())}.`;
}

function parseLayer(path: string, text: string): Layer {
  const errors: ParseError[] = [];
  // The parser makes a `__proto__` key the prototype, whose inherited settings could not be withheld. A clone has none.
  const layer: unknown = structuredClone(
    parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {},
  );
  const createSettingsError = (reason: string): UserError => new UserError('bad_settings', `${path}: ${reason}`);
  if (errors[0])
    throw createSettingsError(`not valid JSON: ${describeJsonError(text, errors[0])}. Correct it, or delete the file.`);
  if (!isTable(layer)) throw createSettingsError('expected an object such as {"concurrency": 4}.');
  const { error } = settingsSchema.safeParse(layer, { reportInput: true });
  if (error) throw createSettingsError(error.issues.map(describeIssue).join(`\n${path}: `));
  return layer;
}

/** An agent without `kind`, such as `{"model": "…"}`, inherits `kind`, `command` and `executable` from `agent`. */
function withInheritedPrograms(layer: Layer): Layer {
  const { agent, routing = {}, routes = [], fallback } = layer as z.input<typeof settingsSchema>;
  const program = { kind: agent?.kind, command: agent?.command, executable: agent?.executable };
  const inheritProgram = (agentSettings: typeof agent): typeof agent =>
    agentSettings && (agentSettings.kind ? agentSettings : { ...program, ...agentSettings });
  return {
    ...layer,
    routing: Object.fromEntries(
      Object.entries(routing).map(([role, agentSettings]) => [role, inheritProgram(agentSettings)]),
    ),
    routes: routes.map((route) => ({ ...route, agent: inheritProgram(route.agent) })),
    fallback: inheritProgram(fallback),
  };
}

const layerCache = new QuickLru<string, Layer>({ maxSize: 16 });
const settingsCache = new QuickLru<string, Settings>({ maxSize: 16 });

/** Returns null if there is no file at `path`. */
function readLayer(path: string): Layer | null {
  const text = readUserFile(path, 'bad_settings');
  if (text === null) return null;
  const layer = layerCache.get(text) ?? parseLayer(path, normalizeSpaces(text));
  layerCache.set(text, layer);
  return layer;
}

/** Later layers take precedence. */
function resolveLayers(layers: Layer[]): Settings {
  const source = JSON.stringify(layers);
  const settings = settingsCache.get(source) ?? settingsSchema.parse(withInheritedPrograms(layers.reduce(mergeLayers)));
  settingsCache.set(source, settings);
  return settings;
}

const readUserLayer = (env: Environment): Layer => readLayer(join(getUserConfigDirectory(env), 'config.json')) ?? {};

/** Loads only the user's own configuration file. */
export function loadUserSettings(env: Environment): Settings {
  return resolveLayers([readUserLayer(env)]);
}

export interface TrustedSettings {
  /** Never contains a value that awaits approval. */
  settings: Settings;
  trust: Trust;
  /** The patterns of `.worktreeinclude`. */
  includePatterns: string[];
  /** True if `hooks.notify` comes from a file in the checkout, and not from the user's own configuration file. */
  isNotifyHookFromCheckout: boolean;
}

/**
 * The only reader of the repository's settings files. It reads them on every call, so that an edit takes effect at the
 * next step.
 */
export function loadTrustedSettings(env: Environment, root: string): TrustedSettings {
  const layers = {
    user: readUserLayer(env),
    shared: readLayer(join(root, SHARED_SETTINGS_FILE)) ?? {},
    private: readLayer(join(root, PRIVATE_SETTINGS_FILE)),
  };
  const { trust, approvedLayers } = applyTrust(env, root, layers, resolveLayers([layers.user]));
  return {
    settings: resolveLayers([layers.user, ...approvedLayers]),
    trust,
    includePatterns: readWorktreeInclude(root),
    isNotifyHookFromCheckout: approvedLayers.some((layer) => getTableValue(layer, 'hooks.notify') !== undefined),
  };
}

export function loadSettings(env: Environment, root: string): Settings {
  return loadTrustedSettings(env, root).settings;
}
