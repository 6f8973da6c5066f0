import type { Files } from '../scenario.js';
import type { PriceLibrary } from './price-library.js';

/** Returns one test function for each name and pair of `assert_eq!` arguments in `tests`. */
function createTestFunctions(tests: Record<string, string>): string {
  return Object.entries(tests)
    .map(([name, operands]) => `#[test]\nfn ${name}() {\n    assert_eq!(${operands});\n}\n`)
    .join('\n');
}

const createIntegrationTest = (tests: Record<string, string>): string =>
  `use shop::*;\n\n${createTestFunctions(tests)}`;

function createCrateRoot(roundingOffset: number, fractionDigits = 2, inlineTests: Record<string, string> = {}): Files {
  const testFunctions = createTestFunctions({ discount: 'apply_discount(1000, 10), 900', ...inlineTests });
  return {
    'src/lib.rs': `pub fn apply_discount(cents: u64, percent: u64) -> u64 {
    (cents * (100 - percent) + ${roundingOffset}) / 100
}

pub fn format_cents(cents: u64) -> String {
    format!("\${:.${fractionDigits}}", cents as f64 / 100.0)
}

#[cfg(test)]
mod tests {
    use super::*;

${testFunctions.replace(/^(?=.)/gm, '    ')}}
`,
  };
}

const ROUNDING_TEST = { rounding: 'apply_discount(991, 10), 892' };
const VACUOUS_TEST = { rounding: 'apply_discount(2000, 25), 1500' };

export const RUST_LIBRARY: PriceLibrary = {
  runner: 'cargo',
  tools: ['cargo'],
  files: {
    '.gitignore': 'target/\n',
    'Cargo.toml': '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n',
    ...createCrateRoot(0),
    'tests/price.rs': createIntegrationTest({ format: 'format_cents(1250), "$12.50"' }),
  },
  generate: ['cargo generate-lockfile --offline'],
  setup: [],
  checks: ['cargo test'],
  sourcePaths: ['src'],
  correctFix: createCrateRoot(50),
  breakingFix: createCrateRoot(50, 1),
  regressionTest: { 'tests/rounding.rs': createIntegrationTest(ROUNDING_TEST) },
  vacuousTest: { 'tests/rounding.rs': createIntegrationTest(VACUOUS_TEST) },
  // `cargo test` stops after this target, so it does not run tests/price.rs.
  failingTest: { 'tests/legacy.rs': createIntegrationTest({ legacy: 'format_cents(100), "USD 1"' }) },
  checksWithoutFailingTest: ['cargo test -- --skip legacy'],
};

export const FIX_WITH_INLINE_TEST = createCrateRoot(50, 2, ROUNDING_TEST);
export const FIX_WITH_VACUOUS_INLINE_TEST = createCrateRoot(50, 2, VACUOUS_TEST);
export const REVERT_INLINE_FIX = "sed -i.orig 's/+ 50)/+ 0)/' src/lib.rs";
