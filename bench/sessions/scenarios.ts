import { END_MARKER } from './library.js';

export interface FileEdit {
  path: string;
  oldText: string;
  newText: string;
}

/** The work of one build or fix session. */
export interface ScriptedWork {
  goal: string;
  /** Files that the agent must know besides those that it edits. */
  contextPaths: string[];
  edits: FileEdit[];
}

export interface ScriptedTicket {
  title: string;
  description: string;
  isQuick?: boolean;
  /** Files that the planner reads and that turn out not to matter. */
  exploredPaths: string[];
  tasks: ScriptedWork[];
  /** The first review reports it, and later reviews approve. */
  finding?: string;
  fix?: ScriptedWork;
}

export interface Scenario {
  name: string;
  /** Several tickets run as a plan, each depending on the one before. */
  tickets: ScriptedTicket[];
}

const append = (path: string, text: string): FileEdit => ({
  path,
  oldText: END_MARKER,
  newText: `${text}\n\n${END_MARKER}`,
});

/** Adds a function to `module` and a test for it. */
function addFunction(goal: string, module: string, context: string, body: string, assertion: string): ScriptedWork {
  return {
    goal,
    contextPaths: [`src/${context}.js`],
    edits: [
      append(`src/${module}.js`, `/** ${goal}. */\nexport function ${body}`),
      append(
        `test/${module}.test.js`,
        `test(${JSON.stringify(goal)}, () => {\n  assert.equal(${module}.${assertion});\n});`,
      ),
    ],
  };
}

const DOCSTRING: ScriptedTicket = {
  title: 'Document the unit of taxRule3',
  description: 'The comment of `taxRule3` does not say that it returns cents. Add that.',
  exploredPaths: [],
  tasks: [
    {
      goal: 'Say that taxRule3 returns cents',
      contextPaths: [],
      edits: [
        {
          path: 'src/tax.js',
          oldText: 'tax rule 3 to the lines of an invoice.',
          newText: 'tax rule 3 to the lines of an invoice, and returns cents.',
        },
      ],
    },
  ],
};

const QUICK_FIX: ScriptedTicket = {
  title: 'Round half cents away from zero',
  description: 'Totals keep fractions of a cent. Round them, with halves going away from zero.',
  isQuick: true,
  exploredPaths: [],
  tasks: [
    addFunction(
      'Round half cents',
      'money',
      'invoice',
      'round(cents) {\n  return Math.round(cents);\n}',
      'round(2.5), 3',
    ),
  ],
  finding: 'round(-2.5) returns -2, but the ticket asks for -3.',
  fix: {
    goal: 'Round refunds away from zero',
    contextPaths: [],
    edits: [
      { path: 'src/money.js', oldText: 'Math.round(cents)', newText: 'Math.sign(cents) * Math.round(Math.abs(cents))' },
      append('test/money.test.js', "test('rounds refunds', () => {\n  assert.equal(money.round(-2.5), -3);\n});"),
    ],
  },
};

const FEATURE: ScriptedTicket = {
  title: 'Support coupons',
  description: 'A coupon takes a percentage off an invoice. Show it on the invoice, and accept it as `--coupon N`.',
  exploredPaths: ['src/tax.js'],
  tasks: [
    addFunction(
      'Apply a coupon',
      'discount',
      'invoice',
      'applyCoupon(cents, percent) {\n  return cents - (cents * percent) / 100;\n}',
      'applyCoupon(200, 10), 180',
    ),
    addFunction(
      'Format a coupon',
      'format',
      'discount',
      "formatCoupon(percent) {\n  return 'Coupon: ' + percent + '%';\n}",
      "formatCoupon(10), 'Coupon: 10%'",
    ),
    addFunction(
      'Parse the coupon flag',
      'command',
      'discount',
      "parseCoupon(args) {\n  var index = args.indexOf('--coupon');\n  return index < 0 ? 0 : Number(args[index + 1]);\n}",
      "parseCoupon(['--coupon', '10']), 10",
    ),
  ],
  fix: {
    goal: 'Declare the index with const',
    contextPaths: [],
    edits: [{ path: 'src/command.js', oldText: 'var index', newText: 'const index' }],
  },
};

const PLAN_TICKETS: ScriptedTicket[] = [
  {
    title: 'Convert between currencies',
    description: 'Add a function that converts cents at a given rate.',
    exploredPaths: ['src/tax.js'],
    tasks: [
      addFunction(
        'Convert cents',
        'money',
        'invoice',
        'convert(cents, rate) {\n  return cents * rate;\n}',
        'convert(100, 2), 200',
      ),
    ],
  },
  {
    title: 'Show the converted total',
    description: 'Format a converted total with its currency code.',
    exploredPaths: ['src/command.js'],
    tasks: [
      addFunction(
        'Format a currency',
        'format',
        'money',
        "formatCurrency(cents, code) {\n  return code + ' ' + cents / 100;\n}",
        "formatCurrency(200, 'EUR'), 'EUR 2'",
      ),
    ],
  },
];

export const SCENARIOS: Scenario[] = [
  { name: 'docstring', tickets: [DOCSTRING] },
  { name: 'quick fix, one review finding', tickets: [QUICK_FIX] },
  { name: 'feature, one failed check', tickets: [FEATURE] },
  { name: 'plan of two tickets', tickets: PLAN_TICKETS },
];
