import { homedir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from '@jest/globals';
import which from 'which';
import { HAS_SANDBOX } from '../../../support/sandbox.js';
import { createTreeFixture } from './tree-fixture.js';

const testWithCargo = HAS_SANDBOX && which.sync('cargo', { nothrow: true }) ? test : test.skip;
const formatManifest = (name: string) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`;

testWithCargo('cargo compiles a dependency once, unless a check has edited its source', async () => {
  const env = { RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup') };
  const fixture = await createTreeFixture({}, { env });
  const dependencyPath = join(fixture.tempDirectory, 'dependency');
  fixture.config.settings.sandbox.readable = [dependencyPath];
  fixture.runShell(`mkdir -p ../dependency/src; cd ../dependency; echo '${formatManifest('dependency')}' > Cargo.toml
    echo 'pub const VALUE: u8 = 1;' > src/lib.rs; git init -q; git add .; git commit -qm Start`);
  const commit = fixture.commitFiles({
    'Cargo.toml': `${formatManifest('app')}[dependencies]\ndependency = { git = "${pathToFileURL(dependencyPath)}" }\n`,
    'src/main.rs': 'fn main() { println!("value {}", dependency::VALUE); }',
  });
  const runApp = async (script = '') =>
    (await fixture.runCheck(commit, `${script}\ncargo run`)).match(/Compiling \w+|value \d/g);

  expect(await runApp()).toEqual(['Compiling dependency', 'Compiling app', 'value 1']);
  expect(await runApp()).toEqual(['Compiling app', 'value 1']);
  const editSource = 'cargo fetch; sed -i.old s/1/2/ "$CARGO_HOME"/git/checkouts/*/*/src/lib.rs; rm -r target';
  expect(await runApp(editSource)).toContain('value 2');
  expect(await runApp()).toEqual(['Compiling dependency', 'Compiling app', 'value 1']);
});
