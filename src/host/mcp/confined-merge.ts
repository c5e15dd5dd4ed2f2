// A worktree is merged by a copy of this program inside the caller's sandbox. So the system holds the merge, and any of
// git's filters that it runs, to the caller's access, whatever becomes a link meanwhile.
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { messageOf, UserError } from "../../base/errors.ts";
import { parseObject } from "../../base/json.ts";
import { preview } from "../../base/text.ts";
import { type CallerSandbox, sandboxWords } from "../../jobs/process/spawn.ts";
import { programCommand } from "../../jobs/program.ts";
import { type ApplyResult, applyWorktree } from "../../workspace/worktree/apply.ts";
import { withoutWriting } from "../../workspace/worktree/record.ts";

type Order = Parameters<typeof applyWorktree>;
type Answer = { result: ApplyResult } | { error: string };

/** `applyWorktree`, in this sandbox. */
export function confinedMerge(sandbox: CallerSandbox, cwd: string): typeof applyWorktree {
  return async (...order: Order) => {
    const [codex, ...args] = [...sandboxWords(sandbox), ...programCommand(), "worktree-merger"];
    const running = promisify(execFile)(codex!, args, { cwd, maxBuffer: Infinity });
    running.child.stdin!.on("error", () => {}).end(JSON.stringify(order));
    const { stdout, stderr } = await running.catch((error) => ({
      stdout: "",
      stderr: error.stderr || `It ended with ${error.signal ?? error.code}.`,
    }));
    const answer = parseObject(stdout) as Answer | undefined;
    if (answer && "result" in answer) return answer.result;
    throw new UserError(
      `${order[0].path} could not be applied within this conversation's sandbox: ` +
        `${answer?.error ?? preview(String(stderr), 600)} ` +
        "Any worktree before it has been applied. If it needs more access, tell the user.",
    );
  };
}

/** The side inside the sandbox. There Node cannot tell that its stdio is sockets, and its streams carry nothing. */
export async function mergeAsOrdered(): Promise<void> {
  const [worktree, ...rest]: Order = JSON.parse(readFileSync(0, "utf8"));
  const answer: Answer = await withoutWriting(worktree, (unstored) => applyWorktree(unstored, ...rest))
    .then((result) => ({ result }), (error) => ({ error: messageOf(error) }));
  writeFileSync(1, JSON.stringify(answer));
}
