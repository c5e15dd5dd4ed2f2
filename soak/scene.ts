import type { World } from "../tests/support/world.ts";
import type { Provider } from "./provider.ts";
import type { Tally } from "./tally.ts";

/** A job that the owner thread launched, and what it must hear of it. */
export interface OwnedJob {
  id: string;
  /** False if a cancel stopped it, or its question is answered without one. */
  needsNotice: boolean;
}

/** What the parts of one round share. */
export interface Scene {
  world: World;
  provider: Provider;
  tally: Tally;
  /** The variables that make the owner thread the launcher. */
  env: Record<string, string>;
  jobs: OwnedJob[];
  /** The worktrees that finished runs have reported. */
  keptWorktrees: string[];
}
