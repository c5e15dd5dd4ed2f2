// Codex does not say what its sandbox refused. These are the signs that can be read from a command's output.
import { basename, join, relative, resolve, sep } from "node:path";
import process from "node:process";
import { isWithin } from "../base/paths.ts";
import { type SimpleCommand, simpleCommands } from "../base/shell.ts";
import { isIgnored } from "../git/project.ts";
import { LOOPBACK_NAMES } from "./network.ts";
import type { Confinement } from "./profile.ts";

/** What the kernel says to a refused write: bubblewrap mounts read-only, and Seatbelt denies the call. */
const REFUSED_WRITE = process.platform === "darwin"
  ? /operation not permitted|read-only file system/i
  : /read-only file system|\bEROFS\b/i;
const REFUSED_READ = /permission denied|\bEACCES\b|operation not permitted/i;
const REFUSED_HOST = /Network access to \\*"([\w.:-]+)\\*" was blocked/;
const PROXY_REFUSAL = /\bE?403\b|blocked-by-allowlist|not in allowlist/;
const URL_HOST = /(?:\bhttps?:\/\/(?:[^\s/@]+@)?|"host":")([\w.-]*\w)/g;

const READERS = new Set(
  "cat head tail nl less rg grep egrep ls wc cut tr uniq jq diff strings echo printf cd pwd true false exit".split(" "),
);
const GIT_READERS = /^(show|diff|log|grep|blame|status|ls-files|cat-file)$/;
/** These fail at the index, before they name the file that they were to change. */
const GIT_EDITORS = /^(apply|am|restore|checkout|rm|mv|revert|cherry-pick|merge)$/;
/** Tools keep these out of git themselves, or every project does. */
const CACHE =
  /(^|[\\/])(\.git|node_modules|__pycache__|\.\w+_cache|\.hypothesis|pytest-cache-files-\w+|\.coverage(\.[^\\/]+)?)([\\/]|$)/;
const MAX_JUDGED = 50;

function gitCommand({ program, args }: SimpleCommand): string {
  return program === "git" && args.find((arg, at) => !arg.startsWith("-") && !/^-[Cc]$/.test(args[at - 1] ?? "")) || "";
}

function isReader(command: SimpleCommand): boolean {
  const { program, args, writesFile } = command;
  const lacks = (option: RegExp): boolean => !args.some((arg) => option.test(arg));
  return !writesFile && (READERS.has(program) || GIT_READERS.test(gitCommand(command)) ||
    (program === "sed" && lacks(/^(-[a-zA-Z]*i|--in-place)/)) || (program === "sort" && lacks(/^(-o|--output)/)) ||
    (program === "find" && lacks(/^-(delete|exec)/)));
}

/** Whether a shell script only reads and prints, so that any refusal in its output is a quotation. */
export function onlyReads(script: string): boolean {
  return simpleCommands(script)?.every(isReader) ?? false;
}

/** The path that a line of an error names: in quotes, or else just before the cause. */
function pathIn(line: string): string | undefined {
  const quoted = [...line.matchAll(/(?<!\w)['"‘`]([^'"’`]+)['"’`](?!\w)/g)].map((match) => match[1]!)
    .findLast((text) => !REFUSED_WRITE.test(text));
  const part = line.split(REFUSED_WRITE)[0]!.replace(/[:\s]+$/, "").split(": ").at(-1)!;
  const isShells = /^\S*sh(:\d+)?: /.test(line);
  return quoted ??
    (isShells ? part : / (\.{0,2}\/.*)$/.exec(` ${part}`)?.[1] ?? /(?:^|: )(?:\w+ )?(\S+): read-only/i.exec(line)?.[1]);
}

/** The paths that `output` says could not be written, as it spells them. Rust's tools name theirs a few lines earlier. */
export function refusedPaths(output: string): string[] {
  if (!REFUSED_WRITE.test(output)) return [];
  const lines = output.split(/\\n|\r?\n/).map((line) => line.slice(-1000));
  return lines.flatMap((line, at) => {
    if (!REFUSED_WRITE.test(line) || line.includes("here-document")) return [];
    const earlier = /os error/.test(line) ? lines.slice(Math.max(0, at - 3), at).reverse() : [];
    return [line, ...earlier].map(pathIn).find(Boolean) ?? [];
  });
}

/** Whether any of these absolute paths is a file of the project that git does not ignore. */
export function aimsAtProject(paths: string[], { checkout, project, scratch }: Confinement): boolean {
  return [...new Set([checkout, project])].some((top) => {
    const inside = paths.filter((path) => isWithin(path, top) && !isWithin(path, scratch)).map((path) =>
      relative(top, path)
    );
    return [...new Set(inside)].filter((name) => name && !CACHE.test(name)).slice(0, MAX_JUDGED).some((name) =>
      !isIgnored(top, name)
    );
  });
}

/** Whether a script that began in `cwd`, and whose output told of `refused` paths, was kept from changing the project. */
export function wasKeptFromWriting(script: string, cwd: string, refused: string[], confinement: Confinement): boolean {
  if (!refused.length || onlyReads(script)) return false;
  const commands = simpleCommands(script) ?? [];
  const before = commands.slice(0, Math.max(0, commands.findIndex((command) => !isReader(command))));
  const directory = resolve(
    cwd,
    ...before.flatMap(({ program, args }) => program === "cd" ? (args[0] ?? "~").replace(/^[~$].*/, sep) : []),
  );
  const paths = refused.map((path) => resolve(directory, path));
  const isEdit = commands.some((command) => GIT_EDITORS.test(gitCommand(command)));
  return (isEdit && paths.includes(join(confinement.checkout, ".git/index.lock"))) || aimsAtProject(paths, confinement);
}

/** The hidden file of the project that a failed script stopped at. A search that merely passes one is not stopped. */
export function hiddenFileIn(script: string, output: string, { hiddenFiles }: Confinement): string | undefined {
  const lines = hiddenFiles.length ? output.split("\n").filter((line) => REFUSED_READ.test(line)) : [];
  const names = (text: string, file: string): boolean => text.split(/[\s'"`‘’:/\\]+/).includes(basename(file));
  const named = hiddenFiles.filter((file) =>
    lines.some((line) => names(line, file)) && (names(script, file) || !onlyReads(script))
  );
  return named.filter((file) => lines.some((line) => line.includes(file))).sort((a, b) => b.length - a.length)[0] ??
    named[0];
}

/** The host that Codex's proxy refused, according to `output`. */
export function refusedHostIn(output: string): string | undefined {
  return REFUSED_HOST.exec(output)?.[1];
}

/**
 * The same for a script under `codex sandbox`, where only the script's own tools tell of it. A host that was not
 * granted cannot have answered, so a 403 from one is the proxy's.
 */
export function hostRefusedTo(
  script: string,
  output: string,
  { network }: Pick<Confinement, "network">,
): string | undefined {
  const refusals = output.split("\n").filter((line) => PROXY_REFUSAL.test(line));
  if (typeof network === "string" || !network.hosts.length || !refusals.length) return undefined;
  const isGranted = (host: string): boolean =>
    [...network.hosts, ...LOOPBACK_NAMES].some((name) =>
      name.startsWith("*") ? host.endsWith(name.slice(1)) : host === name
    );
  const hostsIn = (text: string): string[] => [...text.matchAll(URL_HOST)].map(([, host]) => host!.toLowerCase());
  const named = hostsIn(refusals.join("\n"));
  return (named.length ? named : hostsIn(script)).find((host) => !isGranted(host));
}
