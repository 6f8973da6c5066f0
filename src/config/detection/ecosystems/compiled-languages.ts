import { posix } from 'node:path';
import { createCheck, type DetectedCheck } from '../check.js';
import type { DetectionContext } from '../context.js';
import { getRecord, parseToml, toList } from '../loose-data.js';
import type { RepositoryFiles } from '../repository-files.js';
import { isPlainDirectory, resolveRepositoryPath } from '../repository-path.js';

export function detectCargoChecks({ files }: DetectionContext): DetectedCheck[] {
  if (!files.hasFile('Cargo.toml')) return [];
  const workspace = getRecord(parseToml(files.readFile('Cargo.toml')), 'workspace');
  // `default-members` usually excludes the crates that need another target.
  const testsAllMembers = toList(workspace.members).length > 0 && !workspace['default-members'];
  return [createCheck(testsAllMembers ? 'cargo test --workspace' : 'cargo test')];
}

/** `./...` stops at module boundaries, so each module of `go.work` gets its own check. */
export function detectGoChecks({ files }: DetectionContext): DetectedCheck[] {
  const directives = files
    .readFile('go.work')
    .replace(/\/\/.*/g, '')
    .matchAll(/^\s*use\s*(?:\(([^)]*)\)|(.+))/gm);
  const paths = [...directives].flatMap(([, block, line]) => (block ?? line ?? '').split('\n'));
  const directories = paths.map((path) => resolveRepositoryPath('.', path.trim().replace(/^["`]|["`]$/g, '')) ?? '.');
  return [...new Set(['.', ...directories])]
    .filter((directory) => isPlainDirectory(directory) && files.hasFile(posix.join(directory, 'go.mod')))
    .map((directory) => createCheck('go test ./...', 'test', directory));
}

export const GRADLE_FILES = ['build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts'];

function findJvmCommand({ hasFile }: RepositoryFiles): string | undefined {
  // A Gradle daemon would be shared by worktrees, and killed with the task that started it.
  if (GRADLE_FILES.some(hasFile)) return `${hasFile('gradlew') ? './gradlew' : 'gradle'} --no-daemon test`;
  return hasFile('pom.xml') ? `${hasFile('mvnw') ? './mvnw' : 'mvn'} --batch-mode test` : undefined;
}

export function detectJvmChecks({ files, toolchainFiles }: DetectionContext): DetectedCheck[] {
  const command = findJvmCommand(files);
  return command ? [createCheck(findJvmCommand(toolchainFiles) ?? command)] : [];
}
