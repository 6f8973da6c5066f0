import type { Environment } from '../../config/paths.js';

/** Returns the minimal environment of the Temporal program, which is shared by all repositories. */
export const buildTemporalEnv = ({ PATH, HOME, USER }: Environment): Environment => ({
  PATH,
  HOME,
  // Without USER, the server exits if the account is not in /etc/passwd, as with a directory service or in a container.
  USER: USER || 'forman',
  TEMPORAL_VERSION_CHECK_DISABLED: '1',
});
