import { stringify } from 'yaml';
import { findTypeName, inferTypeFromPaths } from '../commit/change-type.js';
import { toSlug } from '../plan/plan.js';
import type { ChangelogConvention, ChangelogEntry } from './convention.js';

/** The inputs that make a fragment unique. */
export interface FragmentStamp {
  /** 16 hexadecimal digits. */
  id: string;
  /** ISO 8601. */
  time: string;
}

function selectCategory({ categories }: ChangelogConvention, { type }: ChangelogEntry): string {
  return findTypeName(type, categories) ?? findTypeName('chore', categories) ?? categories[0] ?? 'misc';
}

/** `suffix` distinguishes fragments of the same ticket. */
export function getFragmentPath(
  convention: ChangelogConvention,
  entry: ChangelogEntry,
  { id }: FragmentStamp,
  suffix = '',
): string {
  const { format, directory, extension, usesTicketIds } = convention;
  const stem = `${toSlug(entry.ticket)}${suffix && `-${suffix}`}`;
  const category = selectCategory(convention, entry);
  // For towncrier, a leading plus sign means that the name is no issue to link to.
  const towncrierName = usesTicketIds && !suffix ? `${stem.toUpperCase()}.${category}` : `+${stem}.${category}`;
  return `${directory}/${format === 'towncrier' ? towncrierName : format === 'reno' ? `${stem}-${id}` : stem}${extension}`;
}

/** Returns null if `entry` needs no fragment, or if the format is unknown. `paths` are the changed files. */
export function formatFragment(
  convention: ChangelogConvention,
  entry: ChangelogEntry,
  { time }: FragmentStamp,
  paths: string[],
): string | null {
  const { format, extension, components } = convention;
  const { summary } = entry;
  const category = selectCategory(convention, entry);
  // `towncrier check` demands a fragment for any change. The other tools list only what users notice.
  const isInternal = inferTypeFromPaths(paths) || ['docs', 'test', 'ci', 'style'].includes(entry.type);
  if (format !== 'towncrier' && isInternal) return null;
  switch (format) {
    case 'towncrier':
    case 'text':
      return `${summary}\n`;
    case 'scriv':
      if (convention.categories.length === 0) return `- ${summary}\n`;
      return `${extension === '.md' ? `### ${category}` : `${category}\n${'-'.repeat(category.length)}`}\n\n- ${summary}\n`;
    case 'reno':
      return `---\n${stringify({ [category]: [summary] })}`;
    case 'changie': {
      const component =
        components.find((name) => paths.some((path) => path.split('/').includes(name))) ?? components[0];
      const kind = convention.categories.length > 0 ? category : undefined;
      return stringify({ component, kind, body: summary, time }, { lineWidth: 0 });
    }
    default:
      return null;
  }
}
