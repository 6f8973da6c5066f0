import { posix } from 'node:path';
import type { TemplateFile } from '../../../domain/review-report/template/select-template.js';
import type { RepositoryFiles } from '../repository-files.js';

const TEMPLATE_NAME = /^pull_request_template(\.(md|markdown|txt))?$/i;
const MAX_TEMPLATE_COUNT = 20;

/** Returns the default template, or else those of a template directory. GitHub ignores the case of their paths. */
export function readPullRequestTemplates(files: RepositoryFiles): TemplateFile[] {
  const listPaths = (directory: string, pattern: RegExp): string[] =>
    files
      .listDirectory(directory)
      .filter((name) => pattern.test(name))
      .map((name) => posix.join(directory, name));
  const directories = [...listPaths('.', /^\.github$/i), '.', ...listPaths('.', /^docs$/i)];
  const paths = directories.flatMap((directory) => listPaths(directory, TEMPLATE_NAME));
  const defaultPath = paths.find((path) => files.hasFile(path));
  const templatePaths = defaultPath
    ? [defaultPath]
    : paths.flatMap((path) => listPaths(path, /^(?!readme).*\.(md|txt)$/i));
  return templatePaths
    .slice(0, MAX_TEMPLATE_COUNT)
    .map((path) => ({ name: posix.basename(path), text: files.readFile(path) }));
}
