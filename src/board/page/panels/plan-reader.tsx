import type { VNode } from 'preact';
import type { PlanText } from '../../../client/plans/plan-view.js';
import type { PlanView } from '../../../domain/plan/view.js';
import { Panel } from '../components/panel.js';
import { FetchPlaceholder, Prose } from '../components/primitives.js';
import { getWorkspacePath } from '../state/http.js';
import { useFetch } from '../state/use-fetch.js';

export function PlanReader({
  workspace,
  plan,
  onClose,
}: {
  workspace: string;
  plan: PlanView;
  onClose(): void;
}): VNode {
  const fetched = useFetch<PlanText>(getWorkspacePath(workspace, `plans/${plan.slug}`), 0);
  return (
    <Panel title={plan.title} kind="drawer" onClose={onClose}>
      <div class="body">
        {fetched.value ? <Prose text={fetched.value.prd} /> : <FetchPlaceholder fetched={fetched} />}
        {fetched.value?.tickets.map(({ id, title, description }) => (
          <section key={id} class="box">
            <h2 class="item-title">
              <span class="id">{id}</span> <span dir="auto">{title}</span>
            </h2>
            <Prose text={description} />
          </section>
        ))}
      </div>
    </Panel>
  );
}
