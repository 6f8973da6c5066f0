import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import type { FileChange } from '../../../../src/domain/verification/proof/file-change.js';
import { planProof } from '../../../../src/domain/verification/proof/proof-plan.js';
import { splitRustSource } from '../../../../src/domain/verification/proof/rust-tests.js';
import { extractTestDeclarations } from '../../../../src/domain/verification/proof/test-declarations.js';

function createChange(path: string, before: string | null, after: string | null, newPath = path): FileChange {
  return {
    before: before === null ? null : { path, text: before },
    after: after === null ? null : { path: newPath, text: after },
    hasNewContent: before !== after,
  };
}
const createJsonChange = (path: string, before: object, after: object): FileChange =>
  createChange(path, JSON.stringify(before), JSON.stringify(after));
const SOURCE_CHANGE = createChange('src/a.js', 'a', 'b');
const createPlan = (...changes: FileChange[]) => planProof({ changes, commands: ['npm test'], checkScripts: [] });
function getOverlayText(changes: FileChange[], path: string): string {
  const content = createPlan(...changes).overlay.get(path);
  if (!content || content === 'branch') throw new Error(`${path} was not rewritten: ${content}`);
  return content.text;
}

const TEST_SYNTAXES: Record<string, (name: string, value: number) => string> = {
  'a.test.js': (name, value) => `test(\n  '${name}',\n  () => {\n    check(${value});\n  },\n);\n`,
  'a.spec.ts': (name, value) => `  it.concurrent("${name}", async () => {\n\n    check(${value});\n  });\n`,
  'test_a.py': (name, value) => `@mark.parametrize("n", [\n    ${value},\n])\ndef ${name}(n):\n    check(n)\n`,
  'a_test.go': (name, value) => `func T${name.slice(1)}(t *testing.T) {\n\tcheck(${value})\n}\n`,
  'tests/a.rs': (name, value) => `#[tokio::test]\nasync fn ${name}() {\n    check(${value});\n}\n`,
  'ATest.java': (name, value) => `  @Test\n  void ${name}() {\n    check(${value});\n  }\n`,
  'ATests.cs': (name, value) => `  [Fact]\n  public void ${name}()\n  {\n    Check(${value});\n  }\n`,
  'a_spec.rb': (name, value) => `  it '${name}' do\n    check ${value}\n  end\n`,
};

test.each(Object.entries(TEST_SYNTAXES))(
  'exactly the edited tests of %s are changed, in any order and line ending',
  (path, format) => {
    const indexes = [0, 1, 2, 3];
    const property = fc.property(
      fc.shuffledSubarray(indexes),
      fc.subarray(indexes),
      fc.boolean(),
      (kept, edited, isWindows) => {
        const before = indexes.map((index) => format(`test_${index}`, 0)).join('\n');
        const text = kept.map((index) => format(`test_${index}`, Number(edited.includes(index)))).join('\n');
        const after = isWindows ? `\ufeff${text.replaceAll('\n', '\r\n')}` : text;
        const changedNames = createPlan(createChange(path, before, after)).testFiles.flatMap(
          (file) => file.changedNames,
        );
        expect(changedNames.map((name) => Number(name.at(-1)))).toEqual(kept.filter((index) => edited.includes(index)));
      },
    );
    fc.assert(property, { seed: 16, numRuns: 40 });
  },
);

test('a commented test and a call of RegExp.test are no declarations', () => {
  expect(extractTestDeclarations("// test('a', f);\n/a/.test('b');\ntest('it\\'s', f);")).toMatchObject([
    { name: "it's" },
  ]);
});

test('moved and deleted tests are applied to the base, and are not changed tests', () => {
  const { testFiles, overlay } = createPlan(
    SOURCE_CHANGE,
    createChange(
      'test/a.js',
      "import a from './a';\ntest('a', a);",
      "import a from './b';\n// b\ntest('a', a);",
      'test/b.js',
    ),
    createChange('test/c.js', "test('c', c);", null),
  );
  expect(testFiles).toEqual([]);
  expect(Object.fromEntries(overlay)).toEqual({ 'test/a.js': null, 'test/b.js': 'branch', 'test/c.js': null });
});

test('Rust test items are separated from any literal, comment and item around them', () => {
  const sourceItems = [
    'fn a() { "}" ; }',
    "const B: char = '{';",
    '// #[cfg(test)] {',
    "fn c<'a>(x: &'a [u8; 2]) {}",
    'const D: &str = r#"#[test] "{"#;',
    '#[cfg(not(test))]\nfn e() {}',
  ];
  const testItems = [
    '#[cfg(test)]\nmod tests { #[test] fn f() { g("}"); } }',
    '#[cfg(test)]\nuse a::{b, c};',
    '#[allow(x)]\n#[cfg(all(unix, test))]\nmod h;',
    '#[test]\nfn i() {}',
  ];
  const property = fc.property(fc.array(fc.constantFrom(...sourceItems, ...testItems)), (items) => {
    const { source, tests } = splitRustSource(items.join('\n'));
    expect(tests).toBe(
      items
        .filter((item) => testItems.includes(item))
        .map((item) => `${item}\n`)
        .join(''),
    );
    expect(source.replace(/\n+/g, '')).toBe(
      items
        .filter((item) => sourceItems.includes(item))
        .join('')
        .replace(/\n/g, ''),
    );
  });
  fc.assert(property, { seed: 16 });
});

test('an edit of only inline Rust tests is no source change', () => {
  const change = createChange('src/lib.rs', 'fn a() {}\n', 'fn a() {}\n\n#[cfg(test)]\nmod tests {}\n');
  expect(createPlan(change).hasSourceChange).toBe(false);
});

test("the base keeps its runtime dependencies and build script, and gains the branch's test tools", () => {
  const changes = [
    SOURCE_CHANGE,
    createJsonChange(
      'package.json',
      { main: 'a', scripts: { build: 'old', test: 'old' }, dependencies: { a: '1', b: '1' } },
      {
        main: 'b',
        scripts: { build: 'new', test: 'new' },
        dependencies: { a: '2', c: '1' },
        devDependencies: { d: '1' },
      },
    ),
    createJsonChange(
      'package-lock.json',
      { packages: { a: { version: '1' }, b: { version: '1' } } },
      { packages: { a: { version: '2' }, c: { version: '1' }, d: { version: '1', dev: true } } },
    ),
  ];
  expect(JSON.parse(getOverlayText(changes, 'package.json'))).toEqual({
    main: 'a',
    scripts: { build: 'old', test: 'new' },
    dependencies: { a: '1', b: '1', c: '1' },
    devDependencies: { d: '1' },
  });
  expect(JSON.parse(getOverlayText(changes, 'package-lock.json')).packages).toMatchObject({
    a: { version: '1' },
    b: {},
    c: {},
    d: {},
  });
});

test('a runtime dependency that is the whole change stays out of the base', () => {
  const plan = createPlan(
    createJsonChange('package.json', { dependencies: { a: '1' } }, { dependencies: { a: '2', b: '1' } }),
    createChange('yarn.lock', 'a', 'b'),
  );
  expect(plan).toMatchObject({ hasSourceChange: true, overlay: new Map() });
});

test.each([
  ['requirements.txt', 'a==1\r\n', 'a==2\nb==1 # new\n', 'a==1\nb==1\n'],
  [
    'go.mod',
    'module m\nrequire x.io/a v1\n',
    'module m\nrequire (\n\tx.io/a v2\n\tx.io/b v1\n)\n',
    'module m\nrequire (\nx.io/a v1\nx.io/b v1\n)\n',
  ],
  [
    'Cargo.toml',
    '[dependencies]\na = "1"\n',
    '[dependencies]\na = "2"\n[dev-dependencies]\nb = "1"\n',
    '[dependencies]\na = "1"\n\n[dev-dependencies]\nb = "1"\n',
  ],
])('%s gains additions and not upgrades', (path, before, after, expected) => {
  expect(getOverlayText([SOURCE_CHANGE, createChange(path, before, after)], path)).toBe(expected);
});
