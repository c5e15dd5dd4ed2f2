import type { Json, JsonObject } from "../base/json.ts";
import type { Services } from "../engine/context.ts";
import { loadSandboxes } from "../script/sandbox.ts";
import { loadChild } from "./plan/children.ts";
import type { RunPlan } from "./request.ts";

const worktrees = (): Promise<typeof import("../workspace/worktree/worktree.ts")> =>
  import("../workspace/worktree/worktree.ts");

async function readWorkspace(plan: RunPlan, kind: string, options: JsonObject): Promise<Json> {
  const { cwd, options: { evidenceScope: scope, refPolicy } } = plan;
  if (kind === "workspaceContext") {
    return (await import("../workspace/context/context.ts")).workspaceContext({ cwd, scope }, options);
  }
  const { collectEvidence } = await import("../workspace/evidence/evidence.ts");
  const diffBaseRef = options.diffBaseRef === undefined || options.diffBaseRef === null
    ? undefined
    : String(options.diffBaseRef);
  return { ...await collectEvidence({ cwd, scope, diffBaseRef }), refPolicy } as unknown as Json;
}

/** The real sandbox, workspace, saved workflows and clock, for the project of a plan. */
export async function projectServices(plan: RunPlan): Promise<Omit<Services, "backend" | "ready" | "store">> {
  return {
    createSandbox: await loadSandboxes(),
    loadChild: (target, args) => loadChild(target, args, plan),
    readWorkspace: (kind, options) => readWorkspace(plan, kind, options),
    worktrees: {
      create: async (path) => (await worktrees()).createWorktree({ cwd: plan.cwd, path }),
      hasChanges: async (worktree) => (await worktrees()).hasChanges(worktree),
      remove: async (worktree) => (await worktrees()).removeWorktree(worktree),
    },
    setTimer(fire: () => void, delayMs: number): () => void {
      const timer = setTimeout(fire, delayMs);
      return () => clearTimeout(timer);
    },
  };
}
