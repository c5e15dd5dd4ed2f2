import { Buffer } from "node:buffer";
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../base/errors.ts";
import { isWithin, reachable } from "../../base/paths.ts";
import type { CodexConfig } from "../../codex/protocol.ts";
import type { Confinement } from "../../confinement/profile.ts";
import { projectDirectories } from "../../git/project.ts";
import { AgentError } from "../backend.ts";

const DEFAULT_MAX_BYTES = 32_768;

function readStart(path: string, maxBytes: number): Buffer {
  let file: number | undefined;
  try {
    file = openSync(path, "r");
    const buffer = Buffer.allocUnsafe(Math.min(maxBytes, statSync(path).size));
    return buffer.subarray(0, readSync(file, buffer));
  } catch (error) {
    throw new AgentError("fatal", `Agents must follow ${path}, but it is unreadable: ${messageOf(error)}`);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/**
 * The project's AGENTS.md files for `cwd`, chosen and framed as Codex does it; undefined when there are none. Under a
 * profile that denies any read, Codex would start three sandboxes for each turn to read them. A link into a
 * hidden path is not followed.
 */
export function projectInstructions({ cwd, checkout, hidden }: Confinement, config: CodexConfig): string | undefined {
  const directories = projectDirectories(cwd, checkout).reverse();
  const names = ["AGENTS.override.md", "AGENTS.md", ...config.project_doc_fallback_filenames ?? []];
  const isHidden = (path: string): boolean => hidden.some((denied) => isWithin(path, denied));
  const texts: string[] = [];
  let bytesLeft = config.project_doc_max_bytes ?? DEFAULT_MAX_BYTES;
  for (const directory of directories) {
    const path = reachable(names.map((name) => join(directory, name))).find((found) => statSync(found).isFile());
    if (!path || isHidden(path)) continue;
    const bytes = readStart(path, bytesLeft);
    bytesLeft -= bytes.length;
    texts.push(new TextDecoder().decode(bytes));
  }
  const text = texts.join("\n\n").trim();
  return text ? `# AGENTS.md instructions for ${cwd}\n\n<INSTRUCTIONS>\n${text}\n</INSTRUCTIONS>` : undefined;
}
