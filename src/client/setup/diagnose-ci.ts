import type { CiCoverage, UncoveredStep } from '../../config/detection/ci-coverage.js';
import { describeObstacle } from '../../config/detection/obstacle.js';
import type { Diagnosis } from '../../domain/diagnosis.js';
import type { Redactor } from '../../domain/secrets.js';
import { formatCount, toSingleLine } from '../../domain/text.js';

const TOPIC = 'CI';

/** A line of `forman doctor` about a CI step that no check covers. */
interface CiStepDiagnosis extends Diagnosis {
  ci_step: Omit<UncoveredStep, 'obstacle'> & { reason: string; settings: string[] };
}

function diagnoseStep({ obstacle, ...location }: UncoveredStep, redact: Redactor): CiStepDiagnosis {
  const sanitize = (text: string, maxLength = 120): string => toSingleLine(redact(text), maxLength);
  const [file, job, step] = [sanitize(location.file), sanitize(location.job), sanitize(location.step)];
  const command = sanitize(location.command, 300);
  const { reason, remedy } = describeObstacle({ ...obstacle, subject: sanitize(obstacle.subject) });
  const settings = [...(remedy ?? '').matchAll(/"([\w.]+)"/g)].map(([, name = '']) => name);
  return {
    topic: TOPIC,
    level: remedy ? 'warn' : 'ok',
    detail: `Not covered: \`${command}\` (${file}, job ${job}), because ${reason}.`,
    ...(remedy && { remedy }),
    ci_step: { file, job, step, command, reason: obstacle.code, settings },
  };
}

/** `areChecksDetected` is true if the `checks` setting is absent. */
export function diagnoseCi(coverage: CiCoverage, areChecksDetected: boolean, redact: Redactor): Diagnosis[] {
  const { coveredCount, uncoveredSteps, problems } = coverage;
  const steps = uncoveredSteps.map((step) => diagnoseStep(step, redact));
  const total = coveredCount + steps.length;
  const hint =
    areChecksDetected && steps.some(({ remedy }) => remedy)
      ? ' Setting "checks" in forman.config.json replaces the detected checks, so list those too.'
      : '';
  const summary = `The checks cover ${coveredCount} of ${formatCount(total, 'CI step')}.${hint}`;
  return [
    ...(total > 0 ? [{ topic: TOPIC, level: 'ok', detail: summary } satisfies Diagnosis] : []),
    ...problems.map(
      ({ file, message }): Diagnosis => ({
        topic: TOPIC,
        level: 'warn',
        detail: toSingleLine(redact(`Steps of ${file} could not be read. ${message}.`), 400),
        remedy: 'Correct the file on the base branch, or name its checks in "checks".',
      }),
    ),
    ...steps,
  ];
}
