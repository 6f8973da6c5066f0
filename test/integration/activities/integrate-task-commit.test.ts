import { expect, test } from '@jest/globals';
import { integrateTaskCommit } from '../../../src/activities/ticket/commit-task.js';
import { useActivities } from './use-activities.js';

test('integrates concurrent tasks in order in one transaction, and rejects only the conflicting task', async () => {
  const { environment, runIdentity, prepareBranch, createContext } = await useActivities();
  const start = (await prepareBranch()).base.commit;
  const createFinishedTask = (task: string, file: string | null) => {
    if (!file) return { task, start, taskCommit: null };
    environment.write(file, task);
    environment.git('add', file);
    environment.git('commit', '--message', task, '--author', `${task} <${task}@example.invalid>`);
    const taskCommit = environment.git('rev-parse', 'HEAD');
    environment.git('update-ref', `refs/forman/ENG-1/k1/work/${task}`, taskCommit);
    environment.git('reset', '--hard', start);
    return { task, start, taskCommit };
  };
  const finishedTasks = [
    createFinishedTask('a', 'one'),
    createFinishedTask('b', 'two'),
    createFinishedTask('c', 'one'),
    createFinishedTask('d', null),
    createFinishedTask('e', 'three'),
  ];

  const context = await createContext();
  const results = await Promise.all(finishedTasks.map((task) => integrateTaskCommit(context, runIdentity, task)));

  const [a, b, e] = environment.git('rev-list', '--reverse', `main..${runIdentity.branch}`).split('\n');
  expect(results).toEqual([{ commit: a }, { commit: b }, { conflicts: ['one'] }, { commit: null }, { commit: e }]);
  expect(environment.git('log', '--format=%an %s', `main..${runIdentity.branch}`)).toBe('e e\nb b\na a');
  expect(environment.git('ls-tree', '--name-only', runIdentity.branch)).toBe('README.md\none\nthree\ntwo');
  const tasks = environment.git(
    'for-each-ref',
    '--format=%(refname:lstrip=4)',
    'refs/forman/*/*/done/*',
    'refs/forman/*/*/work/*',
  );
  expect(tasks.split('\n')).toEqual(['done/a', 'done/b', 'done/e', 'work/c']);
  expect(environment.git('reflog', '--format=%H', runIdentity.branch).split('\n')).not.toContain(a);
});
