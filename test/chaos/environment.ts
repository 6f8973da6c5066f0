import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type AgentCall, createPlanScript, writeDeclaredFiles } from '../support/scripted-agent.js';
import { createTestEnvironment } from '../support/test-environment.js';
import type { Boundary, FaultSchedule, WriteKind } from './fault-schedule.js';
import { HAS_MOUNT_NAMESPACE, mountSmallDisk } from './small-disk.js';

export const TICKET = 'ENG-1';
/** A hand-written file that must survive every fault. */
export const LOCAL_TICKET = { path: '.forman/tickets/T-1.md', text: '# Written by hand\n' };
export const TASKS = ['a', 'b', 'c:1,2'];

export interface FaultInjector {
  /**
   * Blocks the step until it resolves. Returns false if no fault was injected, in which case the boundary stays armed.
   */
  injectAtBoundary(boundary: Boundary, beforeFault?: () => Promise<void>): Promise<boolean>;
  /** True if the response to `write` should be dropped. */
  shouldDropResponse(write: WriteKind): boolean;
  /** Records that forman performed an externally visible action. */
  recordProgress(): void;
  /** Makes the agent print `answer` and exit while the worker is stopped with SIGSTOP. */
  answerWhileWorkerStopped(call: AgentCall, answer: object): Promise<void>;
  recordAgentStart(call: AgentCall): Promise<void>;
}

const SHELL_BOUNDARIES: Boundary[] = ['after the commit', 'after integration', 'during checks', 'after the push'];
const LINEAR_WRITES: Record<string, WriteKind> = { CommentCreate: 'comment', IssueUpdate: 'move' };

/**
 * Creates a test environment with one ticket. Its agents, hooks, git and fake services call `injector` at each
 * boundary.
 */
export async function createChaosEnvironment(schedule: FaultSchedule, injector: FaultInjector) {
  const environment = await createTestEnvironment({ tracker: 'linear', github: true, name: 'disk/app' });
  const { agent, linear, github } = environment;
  const diskDirectory = join(environment.dir, 'disk');
  const disk = HAS_MOUNT_NAMESPACE ? mountSmallDisk(diskDirectory) : null;
  Object.assign(environment.env, { FORMAN_HOME: join(diskDirectory, 'state'), TMPDIR: join(environment.dir, 'tmp') });
  mkdirSync(join(environment.dir, 'tmp'));
  environment.write(LOCAL_TICKET.path, LOCAL_TICKET.text);
  linear.addIssue({ title: 'Chaos', labels: ['forman'] });

  const getFlagPath = (name: string) => join(environment.outputDirectory, name);
  const writeScript = (path: string, body: string) => environment.write(path, `#!/bin/sh\n${body}\n`, 0o755);
  const buildBoundaryCommand = (boundary: Boundary) => `'${getFlagPath('enter-boundary')}' '${boundary}'`;
  writeScript(
    getFlagPath('enter-boundary'),
    `cd '${getFlagPath('')}'; : > passed; mv "$1.armed" "$1" 2>/dev/null || exit 0; while [ -e "$1" ]; do sleep 0.02; done`,
  );
  writeScript('.git/hooks/post-commit', buildBoundaryCommand('after the commit'));
  writeScript(join(environment.remote, 'hooks', 'post-receive'), buildBoundaryCommand('after the push'));
  // forman updates its refs with hooks disabled, so wrap the git executable instead.
  const gitPath = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  writeScript(
    join(environment.dir, 'bin', 'git'),
    `case "$*" in *update-ref*--stdin*) ;; *) exec '${gitPath}' "$@";; esac
input=$(cat); printf '%s\\n' "$input" | '${gitPath}' "$@" || exit
case "$input" in */done/*) ${buildBoundaryCommand('after integration')};; esac`,
  );
  environment.env.PATH = `${join(environment.dir, 'bin')}:${environment.env.PATH}`;
  environment.configure({ checks: [`${buildBoundaryCommand('during checks')} && test -f ${TICKET}/c.txt`] });
  for (const boundary of SHELL_BOUNDARIES)
    if (schedule.boundaries[boundary]) environment.write(getFlagPath(`${boundary}.armed`), '');

  const blockedBoundaries = new Set<Boundary>();
  const pollTimer = setInterval(() => {
    if (existsSync(getFlagPath('passed'))) {
      rmSync(getFlagPath('passed'));
      injector.recordProgress();
    }
    for (const boundary of SHELL_BOUNDARIES.filter(
      (candidate) => !blockedBoundaries.has(candidate) && existsSync(getFlagPath(candidate)),
    )) {
      blockedBoundaries.add(boundary);
      void injector.injectAtBoundary(boundary).then((injected) => {
        renameSync(getFlagPath(boundary), getFlagPath(`${boundary}.${injected ? 'injected' : 'armed'}`));
        blockedBoundaries.delete(boundary);
      });
    }
  }, 20);

  const registerRole = (role: string, boundary: Boundary, answer: (call: AgentCall) => unknown) =>
    agent.on(role, async (call) => {
      await injector.recordAgentStart(call);
      if (role === 'build') await call.write(`${TICKET}/${call.subtask.goal}.draft`, 'started\n');
      await injector.injectAtBoundary(boundary);
      return answer(call);
    });
  registerRole('plan', 'while planning', createPlanScript(...TASKS));
  registerRole('review', 'while reviewing', () => ({ verdict: 'approve' }));
  registerRole('build', 'mid sub-task', async (call) => {
    const answer = await writeDeclaredFiles(call);
    await injector.injectAtBoundary('after the answer', () => injector.answerWhileWorkerStopped(call, answer));
    return answer;
  });

  // These hooks run before a write is applied. After a kill here, the write is applied but its response is never
  // received.
  github.onRequest(async ({ method, path }) => {
    if (method !== 'POST' || !path.endsWith('/pulls')) return;
    injector.recordProgress();
    await injector.injectAtBoundary('after the pull request');
    if (injector.shouldDropResponse('pull request')) github.dropNextResponse(/^POST .*\/pulls$/);
  });
  linear.onRequest(async ({ operation, mutation }) => {
    if (!mutation) return;
    injector.recordProgress();
    const write = LINEAR_WRITES[operation] ?? 'link';
    if (write === 'comment') await injector.injectAtBoundary('after the comment');
    return injector.shouldDropResponse(write) ? { kind: 'drop-response' } : undefined;
  });
  // Any command creates the backup, which a fault before the first one would find missing.
  await environment.expectExit(0, 'status');
  return { environment, disk, stopPolling: () => clearInterval(pollTimer) };
}
