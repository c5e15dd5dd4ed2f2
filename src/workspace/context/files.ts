import { Buffer } from "node:buffer";
import { counted, preview } from "../../base/text.ts";
import { quotePath } from "../../git/patch-stream.ts";
import type { ContextOptions } from "./options.ts";
import { listCandidates, type Project, readProjectFile } from "./project-files.ts";
import { rankFiles } from "./ranking.ts";
import { cutToLines, fenced, list } from "./text.ts";

// Less room than this is not worth starting another file for.
const MIN_FILE_BYTES = 200;

/** The body of "Included Files": the named files, then the most relevant others, then what is missing. */
export async function renderFiles(project: Project, options: ContextOptions): Promise<string> {
  const { maxFiles, maxFileBytes, maxBytes } = options;
  const blocks = new Map<string, string>();
  let room = maxBytes;
  const fullLimit = (): string | undefined =>
    blocks.size >= maxFiles ? "maxFiles" : room < MIN_FILE_BYTES ? "maxBytes" : undefined;

  /** Returns why the file stays out, if it does. */
  function include(name: string): string | undefined {
    const file = readProjectFile(project, name);
    if ("refusal" in file) return file.refusal;
    if (blocks.has(file.path)) return undefined;
    if (fullLimit()) return fullLimit();
    const text = cutToLines(file.text, Math.min(maxFileBytes, room));
    const bytes = Buffer.byteLength(text);
    const limit = room < maxFileBytes ? "maxBytes" : "maxFileBytes";
    const note = text.length < file.text.length ? ` (cut to ${bytes} of ${file.size} bytes: ${limit})` : "";
    blocks.set(file.path, `File: ${quotePath(file.path)}${note}\n${fenced(text)}`);
    room -= bytes;
    return undefined;
  }

  const missing = options.files.flatMap((name) => {
    const reason = include(name);
    return reason === undefined ? [] : [`Not included: ${quotePath(preview(name, 300))} (${reason})`];
  });
  const ranked = rankFiles(project, await listCandidates(project), fullLimit() ? "" : options.query);
  let tried = 0;
  while (tried < ranked.length && !fullLimit()) include(ranked[tried++]!);
  const others = ranked.slice(tried).filter((path) => !blocks.has(path)).length;

  const notes = [
    ...missing.length ? [list(missing)] : [],
    ...others ? [`Not included: ${counted(others, "other file")} (${fullLimit()})`] : [],
  ];
  return [...blocks.values(), ...notes].join("\n\n") || "(none)";
}
