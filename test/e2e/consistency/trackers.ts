import type { TestEnvironment } from '../../support/test-environment.js';

export interface TrackerDriver {
  kind: 'local' | 'linear';
  /** Returns the id of a new quick ticket. */
  addTicket(testEnv: TestEnvironment, index: number): string;
  readTicket(testEnv: TestEnvironment, id: string): { state: string; comments: string };
  /** The tracker's name for each state of a ticket. */
  states: Record<'todo' | 'started' | 'review' | 'approved', string>;
}

export const LOCAL_TRACKER: TrackerDriver = {
  kind: 'local',
  addTicket({ write }, index) {
    const frontMatter = `---\ntitle: Ticket ${index + 1}\ntype: quick\nstatus: todo\n---\n`;
    write(`.forman/tickets/T-${index + 1}.md`, `${frontMatter}Add a file.\n`);
    return `T-${index + 1}`;
  },
  readTicket({ read }, id) {
    const text = read(`.forman/tickets/${id}.md`);
    return { state: /^status: (.*)$/m.exec(text)?.[1] ?? '', comments: text };
  },
  states: { todo: 'todo', started: 'in_progress', review: 'in_review', approved: 'done' },
};

export const LINEAR_TRACKER: TrackerDriver = {
  kind: 'linear',
  addTicket: ({ linear }, index) =>
    linear.addIssue({ title: `Ticket ${index + 1}`, labels: ['forman', 'quick'] }).identifier,
  readTicket({ linear }, id) {
    const issue = linear.getIssue(id);
    const comments = linear.comments.filter((comment) => comment.issue === issue).map(({ body }) => body);
    return { state: issue.state.name, comments: comments.join('\n') };
  },
  // Only a merge closes a Linear issue.
  states: { todo: 'Todo', started: 'In Progress', review: 'In Review', approved: 'In Review' },
};
