import type { Files } from '../scenario.js';
import type { PriceLibrary } from './price-library.js';

function createPricePackage(roundingOffset: number, fractionDigits = 2): Files {
  return {
    'price/price.go': `package price

import "fmt"

func ApplyDiscount(cents, percent int) int {
	return (cents*(100-percent) + ${roundingOffset}) / 100
}

func FormatCents(cents int) string {
	return fmt.Sprintf("$%.${fractionDigits}f", float64(cents)/100)
}
`,
  };
}

/** Returns a test file with one test for each name, actual expression and expected expression in `tests`. */
function createGoTest(tests: Record<string, [string, string]>): string {
  const functions = Object.entries(tests).map(
    ([name, [actual, expected]]) => `func Test${name}(t *testing.T) {
	if actual := ${actual}; actual != ${expected} {
		t.Errorf("actual %v, expected %v", actual, ${expected})
	}
}
`,
  );
  return ['package price\n\nimport "testing"\n', ...functions].join('\n');
}

export const GO_LIBRARY: PriceLibrary = {
  runner: 'go',
  tools: ['go'],
  files: {
    'go.mod': 'module example.invalid/shop\n\ngo 1.20\n',
    ...createPricePackage(0),
    'price/price_test.go': createGoTest({
      Discount: ['ApplyDiscount(1000, 10)', '900'],
      Format: ['FormatCents(1250)', '"$12.50"'],
    }),
  },
  setup: [],
  checks: ['go test -count=1 ./...'],
  sourcePaths: ['price/price.go'],
  correctFix: createPricePackage(50),
  breakingFix: createPricePackage(50, 1),
  regressionTest: { 'price/rounding_test.go': createGoTest({ Rounding: ['ApplyDiscount(991, 10)', '892'] }) },
  vacuousTest: { 'price/rounding_test.go': createGoTest({ Rounding: ['ApplyDiscount(2000, 25)', '1500'] }) },
  failingTest: { 'price/legacy_test.go': createGoTest({ Legacy: ['FormatCents(100)', '"USD 1"'] }) },
  checksWithoutFailingTest: ['go test -count=1 -skip Legacy ./...'],
};
