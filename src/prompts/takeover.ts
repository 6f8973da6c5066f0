/** For an agent's interactive program, which continues an unattended conversation in the worktree `cwd`. */
export function buildTakeoverInstructions(previousCwd: string, cwd: string): string {
  return `The developer has taken over, and now talks to you directly. Do what they ask, and answer in plain text. The repository has moved from ${previousCwd} to ${cwd}, with your work so far: use only the new path. Git is read-only for you, so leave your changes in the working tree.`;
}
