import { existsSync } from 'node:fs';
import { basename, isAbsolute, join } from 'node:path';
import * as z from 'zod/mini';
import { readRecord, writeRecord } from '../../adapters/storage/files.js';
import { type CheckoutRecord, listCheckoutRecords } from '../../adapters/storage/known-checkouts.js';
import { computeDigest, findWorkspace } from '../../adapters/storage/workspace.js';
import { expandHome } from '../../config/paths.js';
import { UserError } from '../../domain/errors.js';
import type { Schema } from '../../domain/schemas/common.js';
import { type ClientContext, openContext } from '../context.js';
import { suspendWorkspace } from '../spending/suspend-workspace.js';

/** A repository on the board. */
export interface WorkspaceEntry {
  id: string;
  name: string;
  root: string;
  /** An index into the page's palette. */
  colour: number;
  /** True for the repository in which the board was started, which cannot be removed. */
  launched: boolean;
}

/** `host` identifies the checkout after a move. It is absent until the checkout has started the engine. */
type SavedWorkspace = Pick<WorkspaceEntry, 'root' | 'colour'> & { host?: string };

const savedWorkspacesSchema: Schema<SavedWorkspace[]> = z.lazy(() =>
  z.array(z.object({ root: z.string(), colour: z.number(), host: z.optional(z.string()) })),
);

const getWorkspacesPath = ({ workspace }: ClientContext): string => join(workspace.home, 'workspaces.json');

/** Reads the list, with the current root of each checkout that has moved. */
function readSavedWorkspaces(context: ClientContext): SavedWorkspace[] {
  const checkouts = listCheckoutRecords(context.workspace.home);
  const findCheckout = ({ root, host }: SavedWorkspace): CheckoutRecord | undefined =>
    checkouts.find((checkout) => checkout.host === host) ??
    checkouts.find(({ previousRoots }) => !existsSync(root) && previousRoots.includes(root)) ??
    checkouts.find((checkout) => checkout.root === root);
  const entries = (readRecord(getWorkspacesPath(context), savedWorkspacesSchema) ?? []).map((entry) => {
    const { root, host } = findCheckout(entry) ?? entry;
    return { ...entry, root, host };
  });
  return entries.filter(({ root }, index) => entries.findIndex((entry) => entry.root === root) === index);
}

function withRoot(list: SavedWorkspace[], root: string): SavedWorkspace[] {
  if (list.some((entry) => entry.root === root)) return list;
  let colour = 0;
  while (list.some((entry) => entry.colour === colour)) colour++;
  return [...list, { root, colour }];
}

/** Lists the repository in which the board was started first. */
export function listWorkspaces(context: ClientContext): WorkspaceEntry[] {
  const currentRoot = context.workspace.root;
  return withRoot(readSavedWorkspaces(context), currentRoot)
    .map(({ root, colour }) => ({
      id: computeDigest(root, 10),
      name: basename(root),
      root,
      colour,
      launched: root === currentRoot,
    }))
    .sort((a, b) => Number(b.launched) - Number(a.launched));
}

/** `--tracker` applies only to the starting repository. The others use their own settings. */
export async function openWorkspaceContext(context: ClientContext, root: string): Promise<ClientContext> {
  if (root === context.workspace.root) return context;
  return openContext(root, { env: context.env, reportProgress: context.reportProgress, tracker: undefined });
}

export async function addWorkspace(context: ClientContext, inputPath: string): Promise<void> {
  const path = expandHome(context.env, inputPath);
  if (!isAbsolute(path)) throw new UserError('bad_input', 'Give the full path, starting with / or ~.');
  const { workspace } = await openWorkspaceContext(context, path).catch(() => {
    throw new UserError('bad_input', `${path} is not a git repository.`);
  });
  writeRecord(
    getWorkspacesPath(context),
    withRoot(withRoot(readSavedWorkspaces(context), context.workspace.root), workspace.root),
  );
  // Reading adds the hosts of the new entries.
  writeRecord(getWorkspacesPath(context), readSavedWorkspaces(context));
}

/** Stops the repository's spending, and removes it from the board's list. No file or work is deleted. */
export async function removeWorkspace(context: ClientContext, { root, launched, name }: WorkspaceEntry): Promise<void> {
  if (launched) throw new UserError('refused', `The board was started in ${name}, so it stays.`);
  // The worker of a missing checkout has already exited.
  const workspace = existsSync(root) ? await findWorkspace(root, context.env).catch(() => null) : null;
  if (workspace?.root === root) await suspendWorkspace(workspace);
  writeRecord(
    getWorkspacesPath(context),
    readSavedWorkspaces(context).filter((entry) => entry.root !== root),
  );
}
