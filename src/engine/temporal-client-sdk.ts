// Import this module dynamically in place of `@temporalio/client`. That package is CommonJS, so once it is bundled a
// dynamic import of it has no named exports.
export { WithStartWorkflowOperation } from '@temporalio/client';
