import { formatList, formatSection } from '../../domain/text.js';
import { createModuleWithTest, SAMPLE_TASKS, SAMPLE_TICKET, type SampleTask } from './sample.js';

// The tickets of `forman demo --board`, and what the scripted agent does for each.

interface TicketScript {
  title: string;
  priority: string;
  /** The delay per agent step. It varies so that the tickets are spread over the board's columns. */
  stepMs: number;
  tasks: SampleTask[];
  blocked_by?: string[];
  /** The reviewer's minor findings. */
  findings?: { summary: string; file: string; line: number }[];
  /** A requirement that the reviewer cannot confirm, so that the verdict is `needs_attention`. */
  unconfirmedCriterion?: string;
}

function createFunctionTask(name: string, body: string, expected: string, ...depends_on: number[]): SampleTask {
  const source = `export const ${name} = (values) => ${body};\n`;
  const files = createModuleWithTest(name, source, `assert.deepEqual(${name}([4, 1, 1]), ${expected});`);
  return { goal: `Add ${name}`, depends_on, files };
}

/** Makes `task` edit the README's last line too. Two tickets that do so conflict, and get a merge order. */
function withReadmeEdit(task: SampleTask, feature: string): SampleTask {
  const readme = `# tally\n\nSmall statistics over lists of numbers, such as the mean and ${feature}.\n`;
  return { ...task, files: { ...task.files, 'README.md': readme } };
}

const SCRIPTS: TicketScript[] = [
  {
    title: 'Add up a list',
    priority: 'medium',
    stepMs: 400,
    tasks: [withReadmeEdit(createFunctionTask('sum', 'values.reduce((a, b) => a + b, 0)', '6'), 'the sum')],
  },
  {
    title: 'Find the extremes of a list',
    priority: 'high',
    stepMs: 2200,
    findings: [{ summary: 'An empty list gives `Infinity`.', file: 'src/smallest.js', line: 1 }],
    unconfirmedCriterion: 'It handles a list of a million values',
    tasks: [
      createFunctionTask('smallest', 'Math.min(...values)', '1'),
      createFunctionTask('largest', 'Math.max(...values)', '4'),
      createFunctionTask('spread', 'Math.max(...values) - Math.min(...values)', '3', 1, 2),
    ],
  },
  {
    title: 'Drop repeated values',
    priority: 'urgent',
    stepMs: 1500,
    tasks: [withReadmeEdit(createFunctionTask('distinct', '[...new Set(values)]', '[4, 1]'), 'the distinct values')],
    findings: [{ summary: 'No test covers an empty list.', file: 'test/distinct.test.js', line: 6 }],
  },
  {
    title: 'Rank values from low to high',
    priority: 'medium',
    stepMs: 3500,
    tasks: [
      createFunctionTask('sorted', 'values.toSorted((a, b) => a - b)', '[1, 1, 4]'),
      createFunctionTask(
        'ranks',
        'values.map((value) => values.filter((other) => other < value).length + 1)',
        '[3, 1, 1]',
        1,
      ),
    ],
  },
  {
    title: 'Show how a series changes',
    priority: 'low',
    stepMs: 3000,
    tasks: [
      createFunctionTask('steps', 'values.slice(1).map((value, at) => value - values[at])', '[-3, 0]'),
      createFunctionTask('trend', 'Math.sign(values.at(-1) - values[0])', '-1'),
    ],
  },
  {
    title: 'Multiply a list',
    priority: 'low',
    stepMs: 900,
    tasks: [createFunctionTask('product', 'values.reduce((a, b) => a * b, 1)', '4')],
  },
  {
    title: 'Keep a running total',
    priority: 'medium',
    stepMs: 900,
    blocked_by: ['DEMO-2'],
    tasks: [
      createFunctionTask(
        'totals',
        'values.map((_, at) => values.slice(0, at + 1).reduce((a, b) => a + b))',
        '[4, 5, 6]',
      ),
    ],
  },
];

const getTicketId = (index: number): string => `DEMO-${index + 2}`;

export const DEMO_BACKLOG = [
  { ...SAMPLE_TICKET, priority: 'high' },
  ...SCRIPTS.map(({ title, priority, tasks, unconfirmedCriterion, blocked_by = [] }, index) => ({
    ...{ identifier: getTicketId(index), title, priority, blocked_by },
    labels: tasks.length === 1 ? ['forman', 'quick'] : ['forman'],
    description: formatSection(
      'Acceptance criteria',
      formatList([
        ...tasks.map(({ goal }) => `${goal}, with a test.`),
        ...(unconfirmedCriterion ? [`${unconfirmedCriterion}.`] : []),
      ]),
    ),
  })),
];

/** Returns the script for `ticket`. A user-created ticket gets a fallback script that only writes a note file. */
export function getTicketScript(
  ticket: { id: string; title: string } | null,
): Omit<TicketScript, 'title' | 'priority'> {
  if (!ticket || ticket.id === SAMPLE_TICKET.identifier) return { tasks: SAMPLE_TASKS, stepMs: 450 };
  const files = { [`notes/${ticket.id}.md`]: `# ${ticket.title}\n\nThe demo's scripted agent wrote this note.\n` };
  const fallbackScript = { stepMs: 900, tasks: [{ goal: 'Leave a note', depends_on: [], files }] };
  return SCRIPTS.find((_, index) => getTicketId(index) === ticket.id) ?? fallbackScript;
}
