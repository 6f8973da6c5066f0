/** A kind of content that a template asks for. */
export type TemplateSlot = 'summary' | 'changes' | 'motivation' | 'testing' | 'ticket' | 'type' | 'authorship';

const CHANGE = '(this|the|these|your) (pr|pull request|patch|changes?|contribution)';

/** Each pattern matches a whole heading, so that "Breaking changes" and "Test checklist" do not match. */
const HEADING_PATTERNS: [TemplateSlot, string[]][] = [
  [
    'ticket',
    [
      '((related|linked|relevant|associated|reference) )?((jira|linear|github) )?(issue|ticket)s?( s)?( (link|number|reference|id)s?)?( (and|or) \\w+)?',
      'jira|linear|fixes|closes|resolves|references?|related',
      `(which|what) issues? .*|link to .*(issue|ticket)s?|issues? (fixed|addressed|resolved)`,
    ],
  ],
  [
    'testing',
    [
      'tests?|testing( (done|notes|instructions|steps|performed|strategy))?|test (plan|steps|evidence|results)',
      'verification|validation|qa|steps to (test|verify)',
      'how (to|did you|do you|can we|can reviewers) (test|verify|validate)( .*)?',
      `how (has|have|was|were|is) .*(tested|verified)|(is|are|has) ${CHANGE} (been )?tested`,
    ],
  ],
  ['type', ['((pr|change) )?types?( of (changes?|pr|pull request))?', 'what (kind|type)s? of (changes?|pr) .*']],
  [
    'authorship',
    ['(.* )?(generative ai|ai (tools?|tooling|assistance|usage|use|disclosure|generated|assisted))( .*)?'],
  ],
  [
    'summary',
    [
      `((pr|pull request|change|brief|short|general|key|main) )?(summary|description|overview|(proposed )?changes?( (made|proposed))?)( (of|in) (${CHANGE}|changes?))?`,
      '(summary|description) and (motivation|context)|(proposed )?solution|describe (your|the) changes?',
      `what( s| has)?( changed)?( and why)?|what (does|did) ${CHANGE} (do|change|implement)( .*)?`,
      `what ${CHANGE} does( .*)?|what changes (are|were) .*|what is the new behaviou?r`,
    ],
  ],
  [
    'motivation',
    [
      '(motivation|context|background|rationale|purpose|problem|reason)( and \\w+)?( for (the |this )?change)?',
      'why|why (is|are|do|does) .*|what problem .*|what is the (current behaviou?r|motivation|purpose)( .*)?',
    ],
  ],
];
const HEADING_EXPRESSIONS = HEADING_PATTERNS.map(
  ([slot, patterns]) => [slot, new RegExp(`^(${patterns.join('|')})$`)] as const,
);

/** For a heading in other words, or in another language, whose comment says what belongs under it. */
const INSTRUCTION_PATTERNS: [TemplateSlot, RegExp][] = [
  [
    'testing',
    /\b(describe|explain)\b[^.]{0,30}\b(how you tested|tests (that )?you ran)|how was this (change )?tested/i,
  ],
  ['summary', /\b(describe|summari[sz]e|(summary|description) of) (your|the|this) (changes?|pr|pull request)\b/i],
];
const MAX_HEADING_LENGTH = 300;

export function findHeadingSlot(heading: string): TemplateSlot | undefined {
  const words = heading
    .slice(0, MAX_HEADING_LENGTH)
    .toLowerCase()
    .replace(/\(.*\)|<!--.*|:[a-z_]+:/g, '')
    .replace(/[&/]/g, ' and ')
    .match(/[a-z]+/g);
  return HEADING_EXPRESSIONS.find(([, pattern]) => pattern.test(words?.join(' ') ?? ''))?.[0];
}

export function findInstructionSlot(comments: string): TemplateSlot | undefined {
  return INSTRUCTION_PATTERNS.find(([, pattern]) => pattern.test(comments))?.[0];
}
