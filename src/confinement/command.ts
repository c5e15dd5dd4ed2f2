import { execFile } from "node:child_process";
import { lstatSync, statSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { isObject, type Json, type JsonObject } from "../base/json.ts";
import { preview, shellCommand } from "../base/text.ts";
import { holdsRepository } from "../git/project.ts";
import { networkTable } from "./network.ts";
import { type Confinement, PROFILE_NAME, PROTECTED_NAMES } from "./profile.ts";
import { agentShell } from "./scratch.ts";

/** Codex's older Linux sandbox cannot hide a path, and panics when it is asked to. */
export const SANDBOX_SETTINGS: Record<string, boolean> = { "features.use_legacy_landlock": false };

const PROOF_TIMEOUT_MS = 60_000;

/** Its arguments are a file that must be unreadable, a directory that must be writable, and whether to try git. */
const PROOF = [
  'if [ -n "$1" ] && (: <"$1") 2>/dev/null; then echo "it does not hide $1" >&2; exit 1; fi',
  'for folder in "$TMP" "$2"; do [ -z "$folder" ] || [ -w "$folder" ] || { echo "cannot write $folder" >&2; exit 1; }; done',
  'if [ -n "$3" ] && ! git status --porcelain -uno >/dev/null 2>&1; then echo "git stops" >&2; exit 1; fi',
].join("\n");

/** The Codex whose sandbox runs a command, and the environment that it starts with. */
export interface Sandboxer {
  command: string;
  env: NodeJS.ProcessEnv;
}

/** The form in which Codex's `-c` takes a value. Keys stay inside it, since a dotted key cannot hold a path. */
function inlineToml(value: Json): string {
  if (!isObject(value)) return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, member]) => `${JSON.stringify(key)}=${inlineToml(member)}`).join(",")}}`;
}

/** These settings as arguments of Codex. */
export function settingArguments(settings: JsonObject): string[] {
  return Object.entries(settings).flatMap(([key, value]) => ["-c", `${key}=${inlineToml(value)}`]);
}

/** The arguments with which Codex runs `argv` under a profile and these further settings. */
export function sandboxArguments(
  { root, profile }: Pick<Confinement, "root" | "profile">,
  more: JsonObject,
  argv: string[],
  isManaged = true,
): string[] {
  const settings = settingArguments({ ...SANDBOX_SETTINGS, ...more, [`permissions.${PROFILE_NAME}`]: profile });
  // Signed in, looking for a managed policy takes Codex half as long again as all the rest.
  return [
    "sandbox",
    ...isManaged ? ["--include-managed-config"] : [],
    "-P",
    PROFILE_NAME,
    "-C",
    root,
    ...settings,
    "--",
    ...argv,
  ];
}

/** Runs `argv` in the sandbox that an agent would have. Resolves with its complaint if it fails. */
function complaintOf(codex: Sandboxer, { root, profile }: Confinement, argv: string[]): Promise<string | undefined> {
  const args = sandboxArguments({ root, profile: { ...profile, network: networkTable("closed") } }, {}, argv);
  const options = { env: { ...codex.env, RUST_BACKTRACE: "0" }, timeout: PROOF_TIMEOUT_MS, windowsHide: true };
  return new Promise((resolve) => {
    execFile(codex.command, args, options, (error, _stdout, stderr) => {
      const said = stderr.replace(/^WARNING: .*\n/gm, "").trim();
      resolve(error ? said || `it ended with ${error.signal ?? error.code}` : undefined);
    }).stdin?.end();
  });
}

function explain(complaint: string, { root, canWrite, hiddenSettings }: Confinement): string {
  if (complaint === "git stops") {
    return `Git's settings hold a credential (in ${hiddenSettings.join(", ")}), and git cannot work with that hidden ` +
      "from agents. Move it to a credential helper, or let agents read it with " +
      `${shellCommand(["--agent-read", hiddenSettings.join(",")])}.`;
  }
  const isLink = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
  const link = canWrite && PROTECTED_NAMES.map((name) => join(root, name)).find(isLink);
  // A rule that opens the link would get past this, but a command could then aim it anywhere and write there.
  if (link && /symlink/.test(complaint)) {
    return `Agents cannot write in ${root}, because ${link} is a symbolic link, which Codex's sandbox cannot protect. ` +
      "Replace it with a real folder (links inside that are fine), or give the agents worktrees.";
  }
  const advice = complaint.startsWith("cannot write")
    ? "Check that you can write there yourself."
    : "Set it up as https://developers.openai.com/codex/concepts/sandboxing describes.";
  return `Codex's sandbox cannot run agents' commands in ${root} (${preview(complaint, 500)}). ${advice}`;
}

/** Runs one command under `confinement`, and says what is wrong if it does not run, hide and write as it should. */
export async function sandboxProblem(codex: Sandboxer, confinement: Confinement): Promise<string | undefined> {
  const { hidden, root, canWrite, variables, hiddenSettings, checkout } = confinement;
  const secret = hidden.find((path) => statSync(path, { throwIfNoEntry: false })?.isFile()) ?? "";
  const assignments = Object.entries({ SHLVL: "1", TMP: "", ...variables }).map((pair) => pair.join("="));
  const triesGit = hiddenSettings.length > 0 && holdsRepository(checkout);
  const argv = process.platform === "win32"
    ? ["cmd", "/c", "exit"]
    : ["env", ...assignments, agentShell(), "-c", PROOF, "proof", secret, canWrite ? root : "", triesGit ? "git" : ""];
  const complaint = await complaintOf(codex, confinement, argv);
  return complaint && explain(complaint, confinement);
}
