// Credentials in git's settings, which `git remote -v` or `git config -l` would print. Their files are hidden, and git,
// which stops at a settings file that it cannot read, gets copies without them.
import { readFileSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import which from "which";
import { userHome } from "../base/homes.ts";
import { entriesOf, reachable } from "../base/paths.ts";
import { shellCommand } from "../base/text.ts";
import { askGit, git, splitRecords } from "../git/command.ts";
import type { Scratch } from "./scratch.ts";

/** A user name alone is no secret, unless it is as long as a token. */
const URL_CREDENTIAL = /(?<=:\/\/)([^\s/@:]*:[^\s/@]+|[^\s/@:]{20,})@/g;
const SECRET_KEY = /(token|password|pass|secret|apikey)$/i;
const SECRET_VALUE = /\b(authorization|[\w-]*token|[\w-]*key|cookie): *[^\s$]|\bpassword=[^\s$"']/i;

/** One setting, with the real path of the file that makes it. */
interface Setting {
  scope: string;
  file: string;
  key: string;
  value: string;
}

/** What git's settings hold for one repository. */
export interface GitConfig {
  settings: Setting[];
  /** Those that hold a credential, and those that `credential.helper = store --file …` names. */
  secretFiles: string[];
}

function isSecret({ key, value }: Setting): boolean {
  return (SECRET_KEY.test(key) && !/^(|true|false)$/.test(value)) || SECRET_VALUE.test(value);
}

function holdsCredential(setting: Setting): boolean {
  return isSecret(setting) || `${setting.key} ${setting.value}`.search(URL_CREDENTIAL) >= 0;
}

function submoduleFiles(folder: string): string[] {
  const entries = entriesOf(folder);
  if (!entries.some(({ name }) => name === "HEAD")) {
    return entries.flatMap((entry) => entry.isDirectory() ? submoduleFiles(join(folder, entry.name)) : []);
  }
  return [...reachable([join(folder, "config")]), ...submoduleFiles(join(folder, "modules"))];
}

/** Reads the settings that apply in `root`. */
export async function readGitConfig(root: string, env: NodeJS.ProcessEnv): Promise<GitConfig> {
  const listing = ["config", "--list", "-z", "--show-scope", "--show-origin"];
  const records = await git({ directory: root }, listing).then(splitRecords, () => []);
  const settings: Setting[] = [];
  while (records.length) {
    const [scope, origin, entry] = records.splice(0, 3) as [string, string, string];
    const [, key, value = "true"] = /^([^\n]*)(?:\n(.*))?$/s.exec(entry)!;
    const [file] = origin.startsWith("file:") ? reachable([resolve(root, origin.slice("file:".length))]) : [];
    if (file) settings.push({ scope, file, key: key!, value });
  }
  const stores = settings.filter(({ key }) => /^credential\..*helper$/.test(key)).flatMap(({ value }) => {
    const path = /\bstore\b.* --file[= ]+(?:"([^"]+)"|'([^']+)'|(\S+))/.exec(value)?.slice(1).join("");
    return path ? resolve(root, path.replace(/^(~|\$HOME)(?=\/)/, () => userHome(env))) : [];
  });
  const local = settings.find(({ scope }) => scope === "local")?.file;
  const ofSubmodules = (local ? submoduleFiles(join(dirname(local), "modules")) : []).filter((file) => {
    const text = readFileSync(file, "utf8");
    return text.search(URL_CREDENTIAL) >= 0 || SECRET_VALUE.test(text);
  });
  const holders = settings.filter(holdsCredential).map(({ file }) => file);
  return { settings, secretFiles: [...new Set([...holders, ...ofSubmodules, ...reachable(stores)])] };
}

function cleanCopy(settings: Setting[]): string {
  const quoted = (text: string): string =>
    `"${text.replace(URL_CREDENTIAL, "").replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  return settings.filter((setting) => !isSecret(setting) && !/^include(if)?\./.test(setting.key)).map(
    ({ key, value }) => {
      const [, section, subsection, name] = /^([^.]+)(?:\.(.*))?\.([^.]+)$/s.exec(key)!;
      return `[${section}${subsection === undefined ? "" : ` ${quoted(subsection)}`}]\n${name} = ${quoted(value)}\n`;
    },
  ).join("");
}

/** No variable replaces a repository's own settings for that repository alone, so a `git` of ours comes first on PATH. */
function wrapper(realGit: string, standIn: string): string {
  return `#!/bin/sh
is_hidden() {
  while :; do
    case $1 in -C) cd "$2" || return; shift 2 ;; -c) shift 2 ;; -*) shift ;; init | clone) return 1 ;; *) break ;; esac
  done
  LC_ALL=C ${shellCommand([realGit])} rev-parse 2>&1 | grep -q "unable to access"
}
if (is_hidden "$@") </dev/null 2>/dev/null; then ${shellCommand(["export", `GIT_COMMON_DIR=${standIn}`])}; fi
exec ${shellCommand([realGit])} "$@"
`;
}

/** Writes copies of the settings whose files are `hidden`. Returns the start-up lines that make git use them. */
export function replaceHiddenSettings(
  { settings }: GitConfig,
  hidden: string[],
  root: string,
  scratch: Scratch,
): string[] {
  const scopes = new Set(settings.filter(({ file }) => hidden.includes(file)).map(({ scope }) => scope));
  return [...scopes].map((scope) => {
    const copy = scratch.write(`git-${scope}/config`, cleanCopy(settings.filter((setting) => setting.scope === scope)));
    if (scope !== "local") return shellCommand(["export", `GIT_CONFIG_${scope.toUpperCase()}=${copy}`]);
    const common = resolve(root, askGit({ directory: root }, ["rev-parse", "--git-common-dir"]));
    for (const { name } of entriesOf(common)) {
      if (name !== "config") symlinkSync(join(common, name), join(dirname(copy), name));
    }
    const program = scratch.write("bin/git", wrapper(which.sync("git"), dirname(copy)), 0o700);
    return `export PATH=${shellCommand([dirname(program)])}:"$PATH"`;
  });
}
