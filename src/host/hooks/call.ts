/** One call of a hook. */
export interface HookCall {
  /** The root thread, also in a subagent. */
  threadId: string;
  turnId: string | undefined;
  isSubagent: boolean;
  /** The turn runs in an app-server that a notifier started. */
  isRelayTurn: boolean;
  /** In epoch milliseconds: shortly before Codex stops waiting. */
  deadline: number;
  payload: Record<string, unknown>;
}
