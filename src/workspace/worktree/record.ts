/** An agent's own checkout. Plain JSON. */
export type Worktree = {
  path: string;
  /** Where the agent works: the counterpart of the run's directory. */
  agentCwd: string;
  /** The top level of the checkout that it was made from. */
  repository: string;
  /** Its HEAD and index, inside the repository's git directory and so out of the agent's reach. */
  gitDirectory: string;
  /** The commit that it started from. */
  base: string;
};
