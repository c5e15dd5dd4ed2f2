// Codex does not say when its sandbox refuses a write. These are the signs that can be read from outside.
import process from "node:process";

/** What the kernel says to a refused write: bubblewrap mounts read-only, and Seatbelt denies the call. */
const REFUSAL = process.platform === "darwin"
  ? /operation not permitted|read-only file system/gi
  : /read-only file system|\bEROFS\b/gi;
const PATCH_REFUSAL = /patch rejected: writing (is blocked|outside of the project)/;
/** The shell's own scratch file is no change that an agent meant to make. */
const HERE_DOCUMENT = /cannot create temp file for here-document: [\w -]+/g;

const READER = new RegExp(
  "^(cat|head|tail|nl|less|rg|e?grep|ls|wc|cut|tr|uniq|sort|jq|diff|strings|echo|printf|cd|pwd|true|false|exit|" +
    "sed(?!.* (-[a-zA-Z]*i|--in-place))|find(?!.* -(delete|exec))|" +
    "git( --no-pager| -C \\S+)* (show|diff|log|grep|blame|status|ls-files|cat-file))( |$)",
);

/** Whether a shell script only reads and prints, so that any refusal in its output is a quotation. */
export function onlyReads(script: string): boolean {
  const bare = script
    .replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"/gs, (quoted) => quoted.startsWith('"') && /\$\(|`/.test(quoted) ? "`" : "_")
    .replace(/\d?>&\d|[\d&]?> ?\/dev\/null/g, "");
  if (/[>`]|\$\(/.test(bare)) return false;
  return bare.split(/[\n;|&]+/).map((command) => command.trim()).filter(Boolean).every((part) => READER.test(part));
}

/** How many times `output` tells of a refused write. */
export function countRefusals(output: string): number {
  return output.replace(HERE_DOCUMENT, "").match(REFUSAL)?.length ?? 0;
}

/** Whether `output` tells of a refused `apply_patch`. */
export function mentionsRefusedPatch(output: string): boolean {
  return PATCH_REFUSAL.test(output);
}

/** Whether `output` may be the sandbox's own complaint that it could not start. */
export function mentionsSandboxFailure(output: string): boolean {
  return /^(bwrap|sandbox-exec): |^error building bubblewrap command|panicked at linux-sandbox/m.test(output);
}
