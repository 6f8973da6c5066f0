import { addFiles, type Files, type Project } from '../scenario.js';
import type { PriceLibrary } from './price-library.js';

const UNROUNDED_PRICE = 'cents - cents * percent / 100';
const PRICE_IMPORT = 'from shop.price import apply_discount, format_cents';
const PROJECT_TABLE = '[project]\nname = "shop"\nversion = "1.0.0"\nrequires-python = ">=3.9"\ndependencies = []\n';

function createPriceModule(price: string, fractionDigits = 2, header = ''): Files {
  return {
    'shop/price.py': `${header}def apply_discount(cents, percent):
    return ${price}


def format_cents(cents):
    return f"\${cents / 100:.${fractionDigits}f}"
`,
  };
}

/** Returns a pytest file with one test for each name and asserted expression in `tests`. */
function createPytestFile(tests: Record<string, string>): string {
  const functions = Object.entries(tests).map(
    ([name, expression]) => `def test_${name}():\n    assert ${expression}\n`,
  );
  return [`${PRICE_IMPORT}\n`, ...functions].join('\n\n');
}

/** Like `createPytestFile`, for unittest. */
function createUnittestFile(tests: Record<string, string>): string {
  const methods = Object.entries(tests).map(
    ([name, expression]) => `    def test_${name}(self):\n        self.assertTrue(${expression})\n`,
  );
  return `import unittest\n\n${PRICE_IMPORT}\n\n\nclass PriceTest(unittest.TestCase):\n${methods.join('\n')}`;
}

const EXISTING_TESTS = { discount: 'apply_discount(1000, 10) == 900', format: 'format_cents(1250) == "$12.50"' };
const ROUNDING_TEST = { rounding: 'apply_discount(999, 10) == 899' };

export function createPytestConfiguration(options: string): Files {
  return { 'pyproject.toml': `${PROJECT_TABLE}\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n${options}` };
}

export const PYTEST_LIBRARY: PriceLibrary = {
  runner: 'pytest',
  tools: ['python3', 'pytest'],
  files: {
    '.gitignore': '__pycache__/\n.pytest_cache/\n.venv/\n',
    ...createPytestConfiguration(''),
    'shop/__init__.py': '',
    ...createPriceModule(UNROUNDED_PRICE),
    'tests/__init__.py': '',
    'tests/test_price.py': createPytestFile(EXISTING_TESTS),
  },
  setup: [],
  checks: ['python3 -m pytest'],
  sourcePaths: ['shop'],
  correctFix: createPriceModule(`round(${UNROUNDED_PRICE})`),
  breakingFix: createPriceModule(`round(${UNROUNDED_PRICE})`, 1),
  regressionTest: { 'tests/test_rounding.py': createPytestFile(ROUNDING_TEST) },
  vacuousTest: { 'tests/test_rounding.py': createPytestFile({ rounding: 'apply_discount(2000, 25) == 1500' }) },
  failingTest: {
    'tests/test_price.py': createPytestFile({ legacy: 'format_cents(100) == "USD 1"', ...EXISTING_TESTS }),
  },
  checksWithoutFailingTest: ['python3 -m pytest -k "not legacy"'],
};

export const WHEEL_PATH = './vendor/round_cents-1.0.0-py3-none-any.whl';

export const FIX_WITH_WHEEL = createPriceModule(
  `round_cents(${UNROUNDED_PRICE})`,
  2,
  'from round_cents import round_cents\n\n\n',
);

/** Returns `project` with a committed wheel, so that a real installation needs no index. */
function addVendoredWheel<T extends Project>(project: T, ...generate: string[]): T {
  const metadataDirectory = 'vendor/wheel/round_cents-1.0.0.dist-info';
  const wheelFiles = {
    'vendor/wheel/round_cents.py': 'def round_cents(cents):\n    return round(cents)\n',
    [`${metadataDirectory}/METADATA`]: 'Metadata-Version: 2.1\nName: round-cents\nVersion: 1.0.0\n',
    [`${metadataDirectory}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    [`${metadataDirectory}/RECORD`]: 'round_cents.py,,\n',
  };
  const packCommand = `python3 -m zipfile --create ${WHEEL_PATH} vendor/wheel/* && rm -r vendor/wheel`;
  return { ...addFiles(project, wheelFiles), generate: [packCommand, ...generate] };
}

export const PIP_LIBRARY: PriceLibrary = {
  ...addVendoredWheel(addFiles(PYTEST_LIBRARY, { 'requirements.txt': 'pytest\n' })),
  setup: ['python3 -m venv --system-site-packages .venv', '.venv/bin/pip install --quiet -r requirements.txt'],
  checks: ['.venv/bin/python -m pytest'],
};

export const UV_PROJECT: Project = addVendoredWheel(
  {
    tools: ['python3', 'uv'],
    files: {
      ...PYTEST_LIBRARY.files,
      'pyproject.toml': PROJECT_TABLE,
      'tests/test_price.py': createUnittestFile(EXISTING_TESTS),
    },
    setup: ['uv sync --frozen'],
    checks: ['uv run python -m unittest discover'],
    sourcePaths: ['shop'],
  },
  'uv lock',
);

export const UNITTEST_REGRESSION_TEST: Files = { 'tests/test_rounding.py': createUnittestFile(ROUNDING_TEST) };
