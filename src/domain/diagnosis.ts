/** One line of `forman doctor`. */
export interface Diagnosis {
  topic: string;
  level: 'ok' | 'warn' | 'fail';
  /** The result of the check. Must not contain secret values. */
  detail: string;
  /** How to fix a `warn` or `fail` result. */
  remedy?: string;
}
