import { homedir } from "node:os";
import { relative } from "node:path";
import { checkoutRoot, reachable, real } from "../base/paths.ts";
import { findProjectSecrets } from "./project-secrets.ts";

/** The places that matter to every agent of a run, as real paths. */
export interface Places {
  projectRoot: string;
  /** Where the run's directory lies in the project; empty at its top. */
  subdirectory: string;
  /** Relative to `projectRoot`, and so also to each worktree of it. */
  projectSecrets: string[];
  stateRoot: string;
  codexHome: string;
  home: string;
  temporary: string[];
}

/** Looks over the project and the user's directories, once for a run. */
export async function surveyPlaces(
  { cwd, env, stateRoot }: { cwd: string; env: NodeJS.ProcessEnv; stateRoot: string },
  codexHome: Promise<string>,
): Promise<Places> {
  const projectRoot = checkoutRoot(real(cwd));
  const [projectSecrets, codexHomePath] = await Promise.all([findProjectSecrets(projectRoot), codexHome]);
  return {
    projectRoot,
    subdirectory: relative(projectRoot, real(cwd)),
    projectSecrets,
    stateRoot: real(stateRoot),
    codexHome: real(codexHomePath),
    home: env.HOME ?? homedir(),
    temporary: reachable(["/tmp", env.TMPDIR ?? "/tmp"]),
  };
}
