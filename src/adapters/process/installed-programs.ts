import { existsSync, readdirSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { type Environment, getUserHome } from '../../config/paths.js';
import { findOnSearchPath } from '../../config/trust/checkout-paths.js';

/** rustup links these into its `bin` directory even if no toolchain has the component. */
const RUSTUP_PROXY = /^cargo-(clippy|fmt)$/;

function hasRustComponent(name: string, env: Environment): boolean {
  const directory = join(env.RUSTUP_HOME ?? join(getUserHome(env), '.rustup'), 'toolchains');
  return (
    existsSync(directory) &&
    readdirSync(directory).some((toolchain) => existsSync(join(directory, toolchain, 'bin', name)))
  );
}

/** Returns true if the program `name` is in an absolute directory of `env.PATH`. */
export function isProgramInstalled(name: string, env: Environment): boolean {
  const searchPath = (env.PATH ?? '').split(':').filter(isAbsolute).join(':');
  const [path] = searchPath && /^[\w.+-]+$/.test(name) ? findOnSearchPath(name, searchPath, '/') : [];
  if (!path) return false;
  return RUSTUP_PROXY.test(name) && existsSync(join(dirname(path), 'rustup')) ? hasRustComponent(name, env) : true;
}
