import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withTemporaryDirectory } from "../../base/temporary.ts";
import { git, gitBytes, GitError, type GitPlace } from "../../git/command.ts";
import { SYMLINK, type Version } from "../../git/raw-diff.ts";

/** The three sides of a merge. A side that lacks the file is undefined. */
export interface Sides {
  base: Version | undefined;
  user: Version | undefined;
  agent: Version | undefined;
}

/** The merged file, undefined when it is deleted; or why there is none. */
export type Merged = { version: Version | undefined } | { conflict: string };

/** Whether both are absent, or alike in content and mode. */
export function isSame(a: Version | undefined, b: Version | undefined): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

/** The value that needs no merging, if at most one side changed it or both agree. */
function trivial(base: string, user: string, agent: string): string | undefined {
  return user === base || user === agent ? agent : agent === base ? user : undefined;
}

function mergeText(place: GitPlace, mode: string, ids: [user: string, base: string, agent: string]): Promise<Merged> {
  return withTemporaryDirectory(async (directory) => {
    const files = ids.map((id) => join(directory, id));
    for (const id of ids) {
      const content = await gitBytes(place, ["cat-file", "blob", id]);
      if (content.subarray(0, 8000).includes(0)) return { conflict: "the working tree also changed this binary file" };
      writeFileSync(join(directory, id), content);
    }
    try {
      await git(place, ["merge-file", "--quiet", ...files]);
    } catch (error) {
      // A status up to 127 counts the conflicts.
      if (!(error instanceof GitError) || error.status === null || error.status > 127) throw error;
      return { conflict: "the working tree changed the same lines" };
    }
    return { version: { mode, id: await git(place, ["hash-object", "-w", "--stdin"], readFileSync(files[0]!)) } };
  });
}

/** Merges one file three-way, in the form in which git stores it. Merge drivers are not used: one may drop a side. */
export async function mergeFile(place: GitPlace, { base, user, agent }: Sides): Promise<Merged> {
  if (isSame(user, base) || isSame(user, agent)) return { version: agent };
  if (isSame(agent, base) && user) return { version: user };
  if (!base) return { conflict: "the working tree has a different file of this name" };
  if (!user) return { conflict: "the agent changed it, but the working tree deleted it" };
  if (!agent) return { conflict: "the agent deleted it, but the working tree changed it" };
  if ([base, user, agent].some(({ mode }) => mode === SYMLINK)) {
    return { conflict: "both sides changed it, and one version is a symbolic link" };
  }
  // A file has only two modes, so two sides that changed the mode agree.
  const mode = trivial(base.mode, user.mode, agent.mode)!;
  const id = trivial(base.id, user.id, agent.id);
  return id === undefined ? await mergeText(place, mode, [user.id, base.id, agent.id]) : { version: { mode, id } };
}
