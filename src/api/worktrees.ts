import { Buffer } from "node:buffer";
import { attemptNamed } from "../journal/layout.ts";
import { applyWorktrees, describeWorktrees, dropWorktrees, patchesOf } from "../run/worktrees/actions.ts";
import type {
  LandingOptions,
  WorktreeApplyRecord,
  WorktreeDropRecord,
  WorktreeListRecord,
} from "../run/worktrees/records.ts";
import { runIdOf } from "./options.ts";

/** The `worktrees` commands for one run. `names` are their operands, and the rest their flags. */
export interface RunWorktrees {
  list(options?: { names?: string[] }): Promise<WorktreeListRecord>;
  /** A patch for `git apply`. It is bytes, since files need not be UTF-8. */
  diff(options?: { names?: string[] }): Promise<Uint8Array>;
  /** A conflict resolves too, as the record's `status`. */
  apply(options?: { names?: string[] } & LandingOptions): Promise<WorktreeApplyRecord>;
  drop(options?: { names?: string[] }): Promise<WorktreeDropRecord>;
}

/** The worktrees of the run with this id. */
export function worktrees(runId: string): RunWorktrees {
  const attempt = (): string => attemptNamed(runIdOf(runId));
  return {
    list: async ({ names = [] } = {}) => await describeWorktrees(attempt(), [names].flat()),
    apply: async ({ names = [], ...options } = {}) => await applyWorktrees(attempt(), [names].flat(), options),
    drop: async ({ names = [] } = {}) => await dropWorktrees(attempt(), [names].flat()),
    async diff({ names = [] } = {}): Promise<Uint8Array> {
      const patches: Uint8Array[] = [];
      for await (const [, patch] of patchesOf(attempt(), [names].flat())) if (patch) patches.push(patch);
      return Buffer.concat(patches);
    },
  };
}
