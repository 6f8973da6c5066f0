import type { ChangeType } from '../commit/change-type.js';

/** How a repository records changes for its release notes. */
export interface ChangelogConvention {
  /**
   * `towncrier` has the category in the file name. `text` is any other directory of prose, and `custom` one whose
   * format forman cannot write.
   */
  format: 'changesets' | 'towncrier' | 'changie' | 'scriv' | 'reno' | 'text' | 'custom';
  directory: string;
  /** With its dot. May be empty. */
  extension: string;
  categories: string[];
  /** For changie. */
  components: string[];
  /** The fragments are named after tracker ids such as `ABC-123`. */
  usesTicketIds: boolean;
  /** The path of an existing fragment. */
  examplePath: string | null;
}

/** What a fragment says about a ticket. */
export interface ChangelogEntry {
  ticket: string;
  type: ChangeType;
  /** One line. */
  summary: string;
}

/** True if `name` is a fragment, and not a template or a setting in the same directory. */
export const isFragmentName = (name: string): boolean =>
  !/^[._]|^(readme|template|config|scriv|header|pre)\b|\.(j2|jinja2?|ini|json|toml|[cm]?js|py)$/i.test(name);
