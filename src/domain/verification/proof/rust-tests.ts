import { getFileName } from '../test-files.js';
import type { FileChange } from './file-change.js';

const LITERAL_OR_COMMENT =
  /\/\/[^\n]*|\/\*[\s\S]*?\*\/|\b[bc]?r(#*)"[\s\S]*?"\1|"(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'/gu;
const TOKEN = /(?:#\[(?:[^[\]]|\[[^[\]]*\])*\]\s*)+|[{([\]);]|\};?/g;
const TEST_ATTRIBUTE = /#\[\s*((\w+::)?test\b|cfg\(\s*(all\(\s*([^()]*,\s*)?)?test\s*[,)])/;
const MODULE_DECLARATION = /^(?:pub(?:\([\w ]+\))? +)?mod +(\w+) *;/gm;

/** Separates the top-level `#[cfg(test)]` and `#[test]` items of a Rust file from the rest. */
export function splitRustSource(text: string): { source: string; tests: string } {
  const code = text.replace(LITERAL_OR_COMMENT, (literal) => ' '.repeat(literal.length));
  const parts = { source: '', tests: '' };
  let [depth, offset, isInTestItem] = [0, 0, false];
  for (const { 0: token, index } of code.matchAll(TOKEN)) {
    if (token.startsWith('#')) {
      if (depth > 0 || isInTestItem || !TEST_ATTRIBUTE.test(token)) continue;
      parts.source += text.slice(offset, index);
      [offset, isInTestItem] = [index, true];
    } else if ('{(['.includes(token)) depth++;
    else if (token !== ';') depth--;
    if (isInTestItem && depth === 0 && /^[};]/.test(token)) {
      parts.tests += `${text.slice(offset, index + token.length)}\n`;
      [offset, isInTestItem] = [index + token.length, false];
    }
  }
  return { source: parts.source + text.slice(offset), tests: parts.tests };
}

function getModulePaths(parentPath: string, moduleName: string): string[] {
  const directory = /^(lib|main|mod)\.rs$/.test(getFileName(parentPath))
    ? parentPath.replace(/[^/]*$/, '')
    : parentPath.replace(/\.rs$/, '/');
  return [`${directory}${moduleName}.rs`, `${directory}${moduleName}/mod.rs`];
}

/**
 * Returns the base's Rust source files with the branch's inline tests, by path. A new module is reduced to its tests,
 * and is declared in its parent so that they are compiled.
 */
export function spliceRustTests(changes: FileChange[]): Map<string, string> {
  const addedFiles = new Map(changes.flatMap(({ before, after }) => (!before && after ? [[after.path, after]] : [])));
  const oldModuleNames = (text: string): (string | undefined)[] =>
    [...text.matchAll(MODULE_DECLARATION)].map(([, name]) => name);
  const files = new Map<string, string>();

  const extractTests = (path: string, text: string, oldText: string): string => {
    const { source, tests } = splitRustSource(text);
    const declarations = [...source.matchAll(MODULE_DECLARATION)].filter(([, name = '']) => {
      const child = getModulePaths(path, name).flatMap((childPath) => addedFiles.get(childPath) ?? [])[0];
      if (!child || oldModuleNames(oldText).includes(name)) return false;
      const childTests = extractTests(child.path, child.text, '');
      if (childTests) files.set(child.path, childTests);
      return childTests !== '';
    });
    return declarations.map(([declaration]) => `${declaration}\n`).join('') + tests;
  };

  for (const { before, after } of changes) {
    if (!after) continue;
    const oldParts = splitRustSource(before?.text ?? '');
    const tests = extractTests(after.path, after.text, oldParts.source);
    if (before && tests !== oldParts.tests) files.set(before.path, `${oldParts.source}\n${tests}`);
    const isCrateRoot =
      after.path.endsWith('src/lib.rs') || (tests !== '' && /\/(main|bin\/\w+)\.rs$/.test(after.path));
    if (!before && isCrateRoot) files.set(after.path, tests);
  }
  return files;
}
