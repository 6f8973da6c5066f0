export { dispatcherWorkflow as dispatcher } from './dispatcher/workflow.js';
export { filingWorkflow as filing } from './filing/workflow.js';
export { planWorkflow as plan } from './plan/workflow.js';
export { ticketWorkflow as ticket } from './ticket/workflow.js';

/** Handles a workflow of an unknown type. Without it, the server would retry that workflow's first task forever. */
export default async function ignoreWorkflow(): Promise<void> {}
