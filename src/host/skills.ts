import { lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import authoring from "../../skills/agent-script-authoring/SKILL.md" with { type: "text" };
import cli from "../../skills/ultracode-for-codex-cli/SKILL.md" with { type: "text" };
import orchestrator from "../../skills/ultracode-for-codex/SKILL.md" with { type: "text" };
import visuals from "../../skills/ultracode-for-codex/references/progress-visuals.md" with { type: "text" };
import { unlessMissing, writeAtomically } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import { codexHome } from "../base/homes.ts";
import { isObject, parseObject, prettyJson } from "../base/json.ts";
import { PRODUCT } from "../base/product.ts";

/** The text of each file of a skill, by its path in the skill's folder. */
export type SkillFiles = Record<string, string>;

/** The skills that `skills --install` writes, by name. */
const SKILLS: Record<string, SkillFiles> = {
  "ultracode-for-codex": { "SKILL.md": orchestrator, "references/progress-visuals.md": visuals },
  "ultracode-for-codex-cli": { "SKILL.md": cli },
  "agent-script-authoring": { "SKILL.md": authoring },
};

/** Holds the hash of each file as we wrote it, which tells an old version from the user's edit. */
const MARKER = `.${PRODUCT}.json`;

/** How an installed skill compares with ours. `unmanaged` is a folder that we did not write, or that was edited. */
export interface SkillState {
  name: string;
  state: "current" | "stale" | "missing" | "unmanaged";
}

/** Where Codex looks for the user's skills. */
export function codexSkillsRoot(): string {
  return join(codexHome(), "skills");
}

function hashOfFile(path: string): string | undefined {
  const stats = unlessMissing(() => statSync(path));
  return stats && (stats.isFile() ? sha256(readFileSync(path)) : "not a file");
}

function writtenHashes(folder: string): Record<string, unknown> | undefined {
  const marker = parseObject(unlessMissing(() => readFileSync(join(folder, MARKER), "utf8")) ?? "");
  return marker?.version === 1 && isObject(marker.files) ? marker.files : undefined;
}

function stateOf(folder: string, files: SkillFiles): SkillState["state"] {
  const stats = unlessMissing(() => lstatSync(folder));
  if (!stats || (stats.isDirectory() && !readdirSync(folder).length)) return "missing";
  const differing = Object.entries(files)
    .map(([name, text]) => ({ name, hash: hashOfFile(join(folder, name)), wanted: sha256(text) }))
    .filter(({ hash, wanted }) => hash !== wanted);
  if (!differing.length) return "current";
  const written = stats.isDirectory() && writtenHashes(folder);
  return written && differing.every(({ name, hash }) => !hash || hash === written[name]) ? "stale" : "unmanaged";
}

/** Wherever this stops, each file is as the marker says or as it should be, so the folder stays ours. */
function write(folder: string, files: SkillFiles): void {
  const written = writtenHashes(folder);
  const hashes = Object.fromEntries(Object.entries(files).map(([name, text]) => [name, sha256(text)]));
  const writeMarker = (): void => writeAtomically(join(folder, MARKER), prettyJson({ version: 1, files: hashes }));
  mkdirSync(folder, { recursive: true });
  if (!written) writeMarker();
  for (const [name, hash] of Object.entries(written ?? {})) {
    if (!(name in files) && hashOfFile(join(folder, name)) === hash) rmSync(join(folder, name));
  }
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeAtomically(join(folder, name), text);
  }
  writeMarker();
}

/** The state of each skill. */
export function skillStates(): SkillState[] {
  return Object.entries(SKILLS).map(([name, files]) => ({
    name,
    state: stateOf(join(codexSkillsRoot(), name), files),
  }));
}

/** Whether an install would write the skill. */
export function isDue({ state }: SkillState): boolean {
  return state === "missing" || state === "stale";
}

/** Writes the skills that are due, and gives the states that result. */
export function installSkills(): SkillState[] {
  for (const { name } of skillStates().filter(isDue)) write(join(codexSkillsRoot(), name), SKILLS[name]!);
  return skillStates();
}
