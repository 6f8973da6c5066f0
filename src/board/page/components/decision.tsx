import type { VNode } from 'preact';
import type { CommandReply } from '../../../client/board/actions.js';
import { getChoices, isPlanDecision } from '../../../domain/decision/choices.js';
import type { Choice, Decision, DecisionKind } from '../../../domain/decision/decision.js';
import { isAnswerable } from '../../../domain/decision/notices.js';
import { resolveAnswer } from '../../../domain/decision/resolve-answer.js';
import { confirmCancellation, pendingRequests, runRequest, showToast } from '../state/commands.js';
import { getDraftKey } from '../state/drafts.js';
import { getWorkspacePath, postJson } from '../state/http.js';
import { useCardVersion } from '../state/live-updates.js';
import { useStore } from '../state/store.js';
import { useForm } from '../state/use-form.js';
import { FieldError } from './field-error.js';
import { LocalTime } from './local-time.js';
import { Prose, toLabel } from './primitives.js';

const FREE_TEXT_HINTS: Partial<Record<DecisionKind, string>> = {
  gate: 'Or say what should change',
  plan: 'Or say what should change',
  declined: 'Or tell the planner what it missed',
  budget: 'Or give a new total in dollars',
};

const getOwnerNoun = (decision: Decision): 'plan' | 'run' => (isPlanDecision(decision) ? 'plan' : 'run');

function formatChoiceLabel(decision: Decision, { action, label }: Choice): string {
  if (action === 'answer') return label;
  return action === 'cancel' ? `Cancel ${getOwnerNoun(decision)}` : label.replace(/^./, toLabel);
}

const describeReply = ({ receipt }: CommandReply): string => receipt?.message ?? 'Your answer was sent.';

interface DecisionFormProps {
  workspace: string;
  decision: Decision;
  /** Replaces the text of the question. */
  children?: VNode | null;
}

/** Renders a decision with a button per option and a field for a typed answer. */
export function DecisionForm({ workspace, decision, children }: DecisionFormProps): VNode {
  const { id, ticket, kind, question, deadline } = decision;
  const form = useForm<string>(getDraftKey('answer', workspace, id), '');
  const version = useCardVersion(workspace, ticket);
  const busy = useStore(pendingRequests).includes(id) || form.busy;
  const hint = FREE_TEXT_HINTS[kind] ?? 'Answer in your own words';
  const path = getWorkspacePath(workspace, 'answers');
  const confirmIfCancelling = (isCancelling: boolean, send: () => void): void =>
    isCancelling ? confirmCancellation(getOwnerNoun(decision), ticket, send) : send();
  const sendChoice = (choice: Choice): void => {
    const request = async (): Promise<void> =>
      showToast(describeReply(await postJson<CommandReply>(path, { decision: id, option: choice.id, version })));
    confirmIfCancelling(choice.action === 'cancel', () => void runRequest(id, request));
  };
  const submitText = (event: Event): void => {
    event.preventDefault();
    const text = form.value;
    if (busy || !text.trim()) return;
    const action = resolveAnswer(decision, { text })?.action;
    // A version in any other body would make a repeated request look like an edit.
    const body = { decision: id, text, ...(action === 'approve' && { version }) };
    confirmIfCancelling(action === 'cancel', () => void form.submit(path, body, describeReply));
  };
  const submitOnEnter = (event: KeyboardEvent): void => {
    // A touch keyboard has no Shift+Enter, so there Enter starts a new line.
    const isNewline = event.shiftKey || event.isComposing || matchMedia('(pointer: coarse)').matches;
    if (event.key === 'Enter' && !isNewline) submitText(event);
  };
  return (
    <div class="decision">
      {children ?? <Prose text={question} />}
      {deadline && (
        <p class="muted">
          It takes the recommended answer at <LocalTime time={deadline} />.
        </p>
      )}
      {isAnswerable(decision) && (
        <form class="row" aria-label={`Answer ${id}`} onSubmit={submitText}>
          {getChoices(decision).map((choice) => (
            <button
              key={choice.id}
              type="button"
              class={choice.recommended ? 'choice primary' : 'choice'}
              disabled={busy}
              onClick={() => sendChoice(choice)}
            >
              <span dir="auto">{formatChoiceLabel(decision, choice)}</span>
              {choice.recommended && <small> (recommended)</small>}
            </button>
          ))}
          {kind !== 'proposal' && (
            <span class="text-entry">
              <textarea
                {...form.getFieldProps()}
                rows={1}
                dir="auto"
                aria-label={hint}
                placeholder={hint}
                value={form.value}
                onInput={(event) => form.set(event.currentTarget.value)}
                onKeyDown={submitOnEnter}
              />
              <button type="submit" disabled={busy || !form.value.trim()}>
                Send
              </button>
              <FieldError form={form} />
            </span>
          )}
        </form>
      )}
    </div>
  );
}
