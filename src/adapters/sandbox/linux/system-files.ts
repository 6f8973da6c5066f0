import { userInfo } from 'node:os';
import { readText } from '../../storage/files.js';

/** Returns /etc/hosts with each name in `addressByHost` mapped only to its address there. */
function buildHostsFile(addressByHost: Map<string, string>): string {
  const hostLines = [...addressByHost].map(([host, address]) => `${address} ${host}\n`);
  const otherLines = (readText('/etc/hosts') ?? '').replace(/(?<=[ \t])\S+/g, (name) =>
    addressByHost.has(name.toLowerCase()) ? '' : name,
  );
  return hostLines.join('') + otherLines;
}

/** Returns /etc/passwd with the user added, if only a directory service such as SSSD knows the user. Otherwise null. */
function buildPasswdFile(): string | null {
  try {
    const passwd = readText('/etc/passwd') ?? '';
    if (passwd.includes(`:x:${process.getuid?.()}:`)) return null;
    const { username, uid, gid, homedir, shell } = userInfo();
    return `${username}:x:${uid}:${gid}::${homedir}:${shell}\n${passwd}`;
  } catch {
    // The user has no entry outside the sandbox either.
    return null;
  }
}

/** Returns the contents of the files in /etc that replace DNS and directory services, by file name. */
export function buildSystemFiles(addressByHost: Map<string, string>): Record<string, string> {
  const passwd = buildPasswdFile();
  return { hosts: buildHostsFile(addressByHost), ...(passwd && { passwd }) };
}
