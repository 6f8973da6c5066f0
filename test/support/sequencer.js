import Sequencer from '@jest/test-sequencer';

/** Starts the end-to-end files first. Without timings Jest orders by file size, which leaves a long one for last. */
export default class EndToEndFirstSequencer extends Sequencer {
  sort(tests) {
    const getRank = ({ path }) => (path.includes('/test/e2e/verification/') ? 0 : path.includes('/test/e2e/') ? 1 : 2);
    return super.sort(tests).sort((a, b) => getRank(a) - getRank(b));
  }
}
