// Installed dependencies point at the checkout that they were installed in: workspace links, editable installs, and the
// scripts of a virtual environment or of pnpm.
import { lstatSync, readFileSync, readlinkSync, symlinkSync, unlinkSync, writeFileSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { isWithin, reachable } from "../../base/paths.ts";
import { isSecretPath } from "../../base/secret-files.ts";

const SCRIPTS = /^(bin|Scripts)\/[^/]+$|(^|\/)\.bin\/[^/]+$/;
const RECORDS =
  /(\.(pth|egg-link)|editable[^/]*\.py|(^|\/)(direct_url\.json|pyvenv\.cfg|\.modules\.yaml|\.pnpm-workspace-state[^/]*))$/;
const MAX_TEXT_BYTES = 1024 * 1024;

/** What a copy of a folder must have changed or taken out. Each is a path from that folder. */
export interface Findings {
  pointers: string[];
  repositories: string[];
  secretNames: string[];
}

/** Looks through `top`, which may also be a file or a link. */
export async function findPointers(top: string): Promise<Findings> {
  const found: Findings = { pointers: [], repositories: [], secretNames: [] };
  const walk = async (prefix: string): Promise<void> => {
    const entries = await readdir(join(top, prefix), { withFileTypes: true }).catch(() => []);
    const folders: string[] = [];
    for (const entry of entries) {
      const path = prefix + entry.name;
      if (entry.name === ".git") found.repositories.push(path);
      else if (entry.isDirectory()) folders.push(`${path}/`);
      else if (entry.isSymbolicLink() || SCRIPTS.test(path) || RECORDS.test(path)) found.pointers.push(path);
      if (!entry.isDirectory() && isSecretPath(path)) found.secretNames.push(path);
    }
    await Promise.all(folders.map(walk));
  };
  const stats = lstatSync(top);
  if (stats.isDirectory()) await walk("");
  else if (isSecretPath(top.replaceAll("\\", "/"))) found.secretNames.push("");
  if (stats.isSymbolicLink()) found.pointers.push("");
  return found;
}

function repointLink(copy: string, original: string, from: string, to: string): void {
  const text = readlinkSync(copy);
  const named = resolve(dirname(original), text);
  if (!isAbsolute(text) && isWithin(named, from)) return;
  // The project may have been reached through a link when this was installed.
  const inside = [named, ...reachable([named])].find((path) => isWithin(path, from));
  const target = inside ? join(to, relative(from, inside)) : named;
  if (target === text) return;
  unlinkSync(copy);
  symlinkSync(target, copy);
}

/** Makes `copy`, of the file or link `original`, lead into the checkout `to` wherever it led into `from`. */
export function repoint(copy: string, original: string, from: string, to: string): void {
  const stats = lstatSync(copy, { throwIfNoEntry: false });
  if (stats?.isSymbolicLink()) return repointLink(copy, original, from, to);
  if (!stats?.isFile() || stats.size > MAX_TEXT_BYTES) return;
  const bytes = readFileSync(copy);
  if (!bytes.includes(from) || bytes.includes(0)) return;
  const [first, ...rest] = bytes.toString().split(from);
  const text = first + rest.map((part) => (/^[\w.@+-]/.test(part) ? from : to) + part).join("");
  // The system splits a first line at a space, so Python is then started through the shell.
  const runnable = /\s/.test(to)
    ? text.replace(/^#!(.* .*\/python[\d.]*)\n/, `#!/bin/sh\n'''exec' "$1" "$$0" "$$@"\n' '''\n`)
    : text;
  unlinkSync(copy);
  writeFileSync(copy, runnable, { mode: stats.mode });
}
