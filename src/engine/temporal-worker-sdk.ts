// Import this module dynamically in place of `@temporalio/worker`. That package is CommonJS, so once it is bundled a
// dynamic import of it has no named exports.
export { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
