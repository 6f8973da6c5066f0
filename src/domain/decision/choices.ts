import type { Choice, ChoiceAction, Decision } from './decision.js';

/** The actions of forman's own options, by the value that is stored in `Decision.options`. */
const BUILT_IN_ACTIONS = new Map<string, ChoiceAction>([
  ['retry', 'retry'],
  ['try again', 'retry'],
  ['cancel', 'cancel'],
  ['approve', 'approve'],
  ['open as a draft', 'draft'],
  ['hand to an agent', 'delegate'],
  ['done by hand', 'done'],
  ['close as done', 'done'],
  ['plan anyway', 'retry'],
  ['drop', 'drop'],
  ['create', 'create'],
  ['ignore', 'ignore'],
  ['keep', 'keep'],
  ['undo', 'undo'],
]);

/** Whether a plan, and not a run, owns `decision`. */
export const isPlanDecision = ({ id }: Decision): boolean => /:p\d+$/.test(id);

export const isAgentQuestion = (decision: Decision): boolean =>
  decision.kind === 'question' && !isPlanDecision(decision);

/**
 * The typed options of `decision`. They are derived, so that a decision stored by any version has them. The id of an
 * agent's option is its 1-based index, and the id of any other is its action.
 */
export function getChoices(decision: Decision): Choice[] {
  const { kind, options, recommended } = decision;
  if (isAgentQuestion(decision)) {
    // An agent may repeat an option, or recommend an answer that it has not listed.
    const labels = [...new Set(recommended ? [...options, recommended] : options)];
    return labels.map((label, index) => ({
      id: String(index + 1),
      label,
      action: 'answer',
      recommended: label === recommended,
    }));
  }
  return options.flatMap((label) => {
    const action = BUILT_IN_ACTIONS.get(label) ?? (kind === 'budget' ? 'raise' : null);
    return action ? { id: action, label, action, recommended: label === recommended } : [];
  });
}

/** Adds `choices`, for a view. */
export function addChoices<T extends Decision>(decision: T): T {
  return { ...decision, choices: getChoices(decision) };
}

/** Lists the ids and labels of the options, for an error message. */
export function formatChoices(decision: Decision): string {
  const formatChoice = ({ id, label }: Choice): string => (id === label ? id : `${id} (${JSON.stringify(label)})`);
  return getChoices(decision).map(formatChoice).join(', ') || 'none';
}
