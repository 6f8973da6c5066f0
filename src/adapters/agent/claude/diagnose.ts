import type { Diagnosis } from '../../../domain/diagnosis.js';
import type { ClaudeExecutable } from './executable.js';
import { describeSignIn, formatMissingSignInRemedy } from './sign-in.js';

export async function diagnoseSignIn(program: ClaudeExecutable, env: Record<string, string>): Promise<Diagnosis> {
  const topic = 'agent';
  if (program.kind === 'missing') {
    return { topic, level: 'fail', detail: 'Claude cannot start.', remedy: program.reason };
  }
  const signIn = await describeSignIn(program.path, env);
  if (signIn === null)
    return {
      topic,
      level: 'fail',
      detail: 'Claude is not signed in.',
      remedy: formatMissingSignInRemedy(program.path, env),
    };
  return { topic, level: 'ok', detail: `Claude uses ${signIn}.` };
}
