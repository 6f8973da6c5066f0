import { isAbsolute, join, relative } from 'node:path';
import { getUserHome } from '../../config/paths.js';
import { hasPathPrefix } from '../sandbox/path-rules.js';
import { resolveRealPath } from '../sandbox/paths.js';

const SEARCH_PATH_VARIABLE =
  /^(|NODE_|PYTHON|MYPY|CLASS|C|GEM_|PKG_CONFIG_|(DY)?LD_LIBRARY_|LIBRARY_)PATH$|^(PERL5|RUBY)LIB$/;
/** Variables that select an environment or a project, as a shell in the checkout or `npm run` sets them. */
const LOCATION_VARIABLE =
  /^(VIRTUAL_ENV|CONDA_PREFIX|UV_PROJECT(_ENVIRONMENT)?|PYTHONHOME|GEM_HOME|BUNDLE_(GEMFILE|PATH)|CARGO_TARGET_DIR|GO(WORK|BIN)|INIT_CWD|OLDPWD|npm_config_local_prefix|npm_package_json)$/;

/**
 * Returns `env` without references to the files of the checkout `root`. An entry of a search path moves to the same
 * directory in `treePath`, so that `PYTHONPATH=$PWD/src` finds the code under test.
 */
export function detachEnvironment(env: Record<string, string>, root: string, treePath: string): Record<string, string> {
  const realRoot = resolveRealPath(root);
  // A repository of dotfiles contains the user's toolchains.
  if (hasPathPrefix(resolveRealPath(getUserHome(env)), realRoot)) return env;
  const findRelativePath = (path: string): string | undefined =>
    (isAbsolute(path) ? [path, resolveRealPath(path)] : [])
      .filter((candidate) => hasPathPrefix(candidate, realRoot))
      .map((candidate) => relative(realRoot, candidate))[0];
  const moveEntry = (entry: string): string => {
    const relativePath = findRelativePath(entry);
    return relativePath === undefined ? entry : join(treePath, relativePath);
  };
  return Object.fromEntries(
    Object.entries(env)
      .filter(([name, value]) => !LOCATION_VARIABLE.test(name) || findRelativePath(value) === undefined)
      .map(([name, value]) => [
        name,
        SEARCH_PATH_VARIABLE.test(name) ? value.split(':').map(moveEntry).join(':') : value,
      ]),
  );
}
