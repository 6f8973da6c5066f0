import { z } from 'zod';
import type { Diagnosis } from '../../../domain/diagnosis.js';
import { getErrorMessage } from '../../../domain/errors.js';
import { toSingleLine } from '../../../domain/text.js';
import type { SamplePush } from '../code-host.js';
import { type GitHubClient, REPO_PATH } from './client.js';
import { isDeniedWithStatus } from './errors.js';
import { getPushRepository } from './push-repository.js';

const TOPIC = 'GitHub rulesets';

const Pattern = z.object({
  operator: z.enum(['starts_with', 'ends_with', 'contains', 'regex']),
  pattern: z.string(),
  negate: z.boolean().nullish(),
});
type Pattern = z.infer<typeof Pattern>;
const Rule = z.object({
  type: z.string(),
  ruleset_id: z.number(),
  parameters: Pattern.nullable().catch(null),
});
type Rule = z.infer<typeof Rule>;
const Rules = z.array(Rule);
const Ruleset = z.object({ name: z.string(), current_user_can_bypass: z.string().optional() });

interface Violation {
  problem: string;
  remedy: string;
}

const EXEMPTION_REMEDY = "ask an administrator to exempt forman's branches or your account from the ruleset";
const BRANCH_REMEDY = `Set "branchTemplate" to a name that the ruleset allows, or ${EXEMPTION_REMEDY}.`;
const EMAIL_REMEDY = 'Set an address that the ruleset allows with `git config user.email`.';

const PATTERN_RULES: Record<
  string,
  { field: Exclude<keyof SamplePush, 'isSigned' | 'rewordedMessages'>; label: string; remedy: string }
> = {
  branch_name_pattern: { field: 'branch', label: 'branch name', remedy: BRANCH_REMEDY },
  commit_message_pattern: {
    field: 'commitMessage',
    label: 'commit message',
    remedy: `Add a commit-msg hook that rewrites the message to comply, or ${EXEMPTION_REMEDY}.`,
  },
  commit_author_email_pattern: { field: 'authorEmail', label: 'author email', remedy: EMAIL_REMEDY },
  committer_email_pattern: { field: 'committerEmail', label: 'committer email', remedy: EMAIL_REMEDY },
};
const OPERATOR_LABELS: Record<Pattern['operator'], string> = {
  starts_with: 'start with',
  ends_with: 'end with',
  contains: 'contain',
  regex: 'match',
};
/** Rules that reject a push to the branch regardless of its content. */
const RESTRICTIONS: Record<string, string> = {
  creation: 'restricts the creation of',
  update: 'restricts updates of',
  pull_request: 'requires a pull request for every update of',
  merge_queue: 'requires a merge queue for every update of',
  required_status_checks: 'requires passing status checks before every push to',
};

async function matchesPattern(value: string, { operator, pattern }: Pattern): Promise<boolean> {
  if (operator === 'starts_with') return value.startsWith(pattern);
  if (operator === 'ends_with') return value.endsWith(pattern);
  if (operator === 'contains') return value.includes(pattern);
  // Rulesets use RE2 syntax, which `RegExp` only partly supports.
  const { RE2JS } = await import('re2js');
  return RE2JS.compile(pattern).matcher(value).find();
}

async function findViolation({ type, parameters }: Rule, sample: SamplePush): Promise<Violation | null> {
  const restriction = RESTRICTIONS[type];
  if (restriction) return { problem: `${restriction} the branch ${sample.branch}`, remedy: BRANCH_REMEDY };
  if (type === 'required_signatures' && !sample.isSigned) {
    const remedy = 'Add a signing key to your GitHub account, and run `git config commit.gpgSign true`.';
    return { problem: 'requires signed commits', remedy };
  }
  const patternRule = PATTERN_RULES[type];
  if (!patternRule || !parameters) return null;
  const value = sample[patternRule.field].trimEnd();
  if ((await matchesPattern(value, parameters)) !== Boolean(parameters.negate)) return null;
  if (type === 'commit_message_pattern' && parameters.operator === 'regex' && !parameters.negate) {
    for (const message of sample.rewordedMessages ?? [])
      if (await matchesPattern(message.trimEnd(), parameters)) return null;
  }
  const requirement = `must ${parameters.negate ? 'not ' : ''}${OPERATOR_LABELS[parameters.operator]} "${parameters.pattern}"`;
  return {
    problem: `rejects the ${patternRule.label} "${toSingleLine(value, 100)}", which ${requirement}`,
    remedy: patternRule.remedy,
  };
}

async function listViolations(client: GitHubClient, sample: SamplePush): Promise<Diagnosis[]> {
  const repository = getPushRepository(client.target);
  const rules = await client
    .list(`${REPO_PATH}/rules/branches/{branch}`, { ...repository, branch: sample.branch }, Rules)
    .catch((error: unknown) => {
      // An older Enterprise Server has no such endpoint, and a private repository on a free plan has no rulesets.
      if (isDeniedWithStatus(error, 404) || (isDeniedWithStatus(error, 403) && /upgrade/i.test(error.message)))
        return [];
      throw error;
    });
  const diagnoses: Diagnosis[] = [];
  for (const rule of rules) {
    const violation = await findViolation(rule, sample);
    if (!violation) continue;
    // The rules of a branch include those that the user may bypass.
    const ruleset = await client
      .get(`${REPO_PATH}/rulesets/{id}`, { ...repository, id: rule.ruleset_id }, Ruleset)
      .catch((error: unknown) => {
        if (isDeniedWithStatus(error, 403, 404)) return null;
        throw error;
      });
    if (['always', 'exempt'].includes(ruleset?.current_user_can_bypass ?? '')) continue;
    const detail = toSingleLine(`The ruleset "${ruleset?.name ?? rule.ruleset_id}" ${violation.problem}`, 600);
    diagnoses.push({ topic: TOPIC, level: 'fail', detail, remedy: violation.remedy });
  }
  return diagnoses;
}

export async function diagnosePushRules(client: GitHubClient, sample: SamplePush): Promise<Diagnosis[]> {
  try {
    const violations = await listViolations(client, sample);
    if (violations.length > 0) return violations;
    return [{ topic: TOPIC, level: 'ok', detail: `None rejects a push of ${sample.branch}` }];
  } catch (error) {
    const detail = `The rulesets could not be evaluated: ${toSingleLine(getErrorMessage(error), 600)}`;
    return [{ topic: TOPIC, level: 'warn', detail, remedy: `Check on GitHub that they allow ${sample.branch}.` }];
  }
}
