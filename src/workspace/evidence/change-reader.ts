import { Buffer } from "node:buffer";
import { lstatSync, readlinkSync } from "node:fs";
import { resolve } from "node:path";
import { unlessMissing } from "../../base/files.ts";
import { sha256 } from "../../base/hash.ts";
import { holdsPrivateKey } from "../../base/secret-files.ts";
import { findHidden, Hidden } from "../../confinement/hidden.ts";
import { fileHeader, streamPatch } from "../../git/patch-stream.ts";
import { EXECUTABLE, REGULAR, SUBMODULE, SYMLINK } from "../../git/raw-diff.ts";
import { type Attributes, readAttributes, type Repository } from "../../git/repository.ts";
import { type ChangedFile, isDeleted, listChangedFiles, type Step } from "./changed-files.ts";
import { diffCommands } from "./diff-commands.ts";
import { type DropRule, EVIDENCE_ATTRIBUTES, type EvidenceScope, ruleByContent, ruleByPath } from "./drop-rules.ts";
import { type MovedSecretTest, movedSecretTest } from "./moved-secrets.ts";
import { countFileLines, countLines, cutToBytes, type FileStart, readFileStart, SNIFF_BYTES } from "./working-file.ts";

/** What to read, and how much of it to keep. */
export interface ReadOptions {
  scope: EvidenceScope;
  diffBaseRef: string | undefined;
  maxStepBytes: number;
  maxTotalBytes: number;
  /** Default: found anew. */
  hidden?: Hidden;
  /** Hears of each file that a limit cuts. It may throw, which ends the reading. */
  onCut?: (path: string) => void;
}

type Part = [file: ChangedFile, step: Step];

const PATHS_PER_COMMAND = 50;

function additionHunk(text: string): string {
  const count = countLines(text);
  const body = `+${text.replace(/\n$/, "").replaceAll("\n", "\n+")}\n`;
  return `@@ -0,0 +1${count === 1 ? "" : `,${count}`} @@\n${body}${
    text.endsWith("\n") ? "" : "\\ No newline at end of file\n"
  }`;
}

/** Fills in the hunks, rule and line count of changed files. */
class ChangeReader {
  #totalBytes = 0;
  readonly #stepBytes = new Map<Step, number>();

  constructor(
    private readonly repository: Repository,
    private readonly options: ReadOptions,
    private readonly attributes: Map<string, Attributes>,
    private readonly isMovedSecret: MovedSecretTest,
    private readonly isSecret: (path: string) => boolean,
  ) {}

  /** The rule that needs no content. A secret name at any step covers the file under all its names. */
  ruleByName({ path, steps }: ChangedFile): DropRule | undefined {
    if (this.isSecret(path) || steps.some(({ oldPath }) => this.isSecret(oldPath))) return "secret";
    if (path.endsWith("/")) return "nested_repository";
    if (steps.some(({ before, after }) => (after ?? before)?.mode === SUBMODULE)) return "submodule";
    return ruleByPath(path, this.options.scope, this.attributes.get(path));
  }

  /** Reads one kind of diff. A text file that an attribute makes git call binary gets a second, forced reading. */
  async readDiff(command: string[], parts: Part[]): Promise<void> {
    const binaries = await this.#readPatch(command, parts);
    const hidden = binaries.filter(([file]) => !file.rule && this.attributes.get(file.path)?.diff !== undefined);
    for (const [file] of binaries) file.rule ??= "binary";
    for (const [file] of hidden) file.rule = undefined;
    for (let start = 0; start < hidden.length; start += PATHS_PER_COMMAND) {
      const batch = hidden.slice(start, start + PATHS_PER_COMMAND);
      await this.#readPatch([...command, "--text", "--", ...batch.flatMap(([, s]) => [s.oldPath, s.path])], batch);
    }
  }

  /** Reads an untracked file as one addition. A link's content is its target's name, as in git. */
  readUntracked([file, step]: Part): void {
    const path = `${this.repository.directory}/${file.path}`;
    step.contentId = "untracked";
    let start = this.#inspect(file);
    if (file.rule) return;
    if (start) {
      step.after = { mode: start.isExecutable ? EXECUTABLE : REGULAR, id: "" };
      // One byte more than there is room for is enough to be cut.
      if (start.size > SNIFF_BYTES) start = readFileStart(path, this.#room(step) + 1);
    } else if (unlessMissing(() => lstatSync(path))?.isSymbolicLink()) {
      step.after = { mode: SYMLINK, id: "" };
      start = { text: readlinkSync(path), size: 0, isExecutable: false };
    }
    if (!start) return void (file.rule = "unreadable");
    step.contentId = `${start.size} ${sha256(start.text)}`;
    if (start.text !== "") this.#keep([file, step], additionHunk(start.text), "hunk");
  }

  /** Ends a file's reading. Some secrets show only in the diff, such as a key that the change removed. */
  finish(file: ChangedFile): void {
    // A conflicted file may have no diff at all.
    if (file.isConflicted && file.lineCount === undefined) this.#inspect(file);
    for (const { hunks, before } of file.rule ? [] : file.steps) {
      const text = hunks.join("");
      if (holdsPrivateKey(text) || (!before && this.isMovedSecret(text.replaceAll("\n+", "\n")))) file.rule = "secret";
    }
  }

  /** Returns the parts that git called binary. */
  async #readPatch(command: string[], parts: Part[]): Promise<Part[]> {
    const byHeader = new Map(parts.map((part) => [fileHeader(part[1].oldPath, part[1].path), part]));
    const binaries: Part[] = [];
    let part: Part | undefined;
    await streamPatch(this.repository, command, ({ type, text }) => {
      if (type === "file") part = byHeader.get(text);
      if (!part) return;
      const [file, step] = part;
      if (type === "file" || type === "line") {
        step.contentId += text;
        if (type === "file" && file.lineCount === undefined) this.#inspect(file);
        if (text.startsWith("Binary files ")) binaries.push(part);
      } else if (!file.rule) {
        if (text.includes("\0")) file.rule = "binary";
        else this.#keep(part, text, type);
      }
    });
    return binaries;
  }

  /** Judges a file by what it holds in the working tree, and counts its lines. */
  #inspect(file: ChangedFile): FileStart | undefined {
    const path = `${this.repository.directory}/${file.path}`;
    const start = file.rule || isDeleted(file) ? undefined : readFileStart(path, SNIFF_BYTES);
    if (!start) return undefined;
    const isMovedSecret = file.steps.some(({ before }) => !before) && this.isMovedSecret(start.text);
    file.rule = isMovedSecret
      ? "secret"
      : ruleByContent(start.text, this.options.scope, this.attributes.get(file.path));
    if (!file.rule) file.lineCount = start.size > SNIFF_BYTES ? countFileLines(path) : countLines(start.text);
    return start;
  }

  #room(step: Step): number {
    const { maxStepBytes, maxTotalBytes } = this.options;
    return Math.min(maxStepBytes - (this.#stepBytes.get(step) ?? 0), maxTotalBytes - this.#totalBytes);
  }

  #keep([file, step]: Part, text: string, type: "hunk" | "body"): void {
    if (step.isCut) return;
    const kept = cutToBytes(text, this.#room(step));
    const bytes = Buffer.byteLength(kept);
    this.#totalBytes += bytes;
    this.#stepBytes.set(step, (this.#stepBytes.get(step) ?? 0) + bytes);
    step.isCut = kept.length < text.length;
    if (step.isCut) this.options.onCut?.(file.path);
    if (type === "body") step.hunks[step.hunks.length - 1] += kept;
    else if (kept.includes("\n")) step.hunks.push(kept);
  }
}

/** Every changed file, each either read or given the rule that drops it. Memory stays within the limits. */
export async function readChange(repository: Repository, options: ReadOptions): Promise<ChangedFile[]> {
  const commands = await diffCommands(repository, options.diffBaseRef);
  const [files, hidden] = await Promise.all([
    listChangedFiles(repository, commands),
    options.hidden ?? findHidden(repository.directory),
  ]);
  const isSecret = (path: string): boolean => hidden.has(resolve(repository.directory, path));
  const attributes = await readAttributes(repository, EVIDENCE_ATTRIBUTES, files.map(({ path }) => path));
  const reader = new ChangeReader(
    repository,
    options,
    attributes,
    await movedSecretTest(repository, files, isSecret),
    isSecret,
  );
  for (const file of files) file.rule = reader.ruleByName(file);

  const parts = files.flatMap((file) => file.steps.map((step): Part => [file, step]));
  for (const [kind, command] of commands) {
    const tracked = parts.filter(([, step]) => step.kind === kind && !step.isUntracked);
    if (tracked.length) await reader.readDiff(command, tracked);
  }
  for (const part of parts) if (part[1].isUntracked) reader.readUntracked(part);

  for (const file of files) {
    // Git prints nothing for a file whose time alone changed.
    file.steps = file.steps.filter(({ kind, contentId }) =>
      kind !== "unstaged" || contentId !== "" || file.rule === "submodule"
    );
    reader.finish(file);
  }
  return files.filter(({ steps, isConflicted }) => steps.length > 0 || isConflicted);
}
