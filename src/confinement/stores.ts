// Where a user's credentials and private conversations are kept, outside any project.
import { readFileSync, statSync } from "node:fs";
import { basename, delimiter, join, resolve } from "node:path";
import { codexHome, stateRoot, userHome } from "../base/homes.ts";
import { entriesOf, isWithin, reachable, real } from "../base/paths.ts";
import { looksSecret } from "./variables.ts";

/** Under the user's home. Those in `.config` are also looked for in `XDG_CONFIG_HOME`. */
const IN_HOME = [
  [".ssh", ".gnupg", ".netrc", ".vault-token", ".password-store", ".local/share/keyrings", ".claude.json"],
  [".git-credentials", ".config/git/credentials", ".git-credential-cache", ".cache/git/credential"],
  [".config/gh/hosts.yml", ".config/glab-cli/config.yml", ".config/hub", ".config/anthropic"],
  [".aws", ".azure", ".config/gcloud", ".kube/config", ".docker/config.json", ".config/containers/auth.json"],
  [".terraform.d/credentials.tfrc.json", ".config/rclone/rclone.conf", ".pgpass", ".my.cnf"],
  [".npmrc", ".pypirc", ".cargo/credentials.toml", ".cargo/credentials", ".gem/credentials"],
  [".cache/huggingface/token", ".local/share/fish/fish_history"],
  [".mozilla", ".config/google-chrome", ".config/chromium", ".config/BraveSoftware", ".config/microsoft-edge"],
  ["Firefox", "Google/Chrome", "BraveSoftware", "Microsoft Edge"].map((name) => `Library/Application Support/${name}`),
].flat();

/** Shell histories, and the copies that Claude Code keeps of its settings. Its lock comes and goes, and is empty. */
const NAMED_IN_HOME = /^\.(\w+_history|histfile|zsh_sessions|bash_sessions|claude\.json\.(?!lock$).+)$/;

/** Variables that move a store, each with the store's path from its value. */
const MOVED_BY: Record<string, string> = {
  ANTHROPIC_CONFIG_DIR: "",
  ANTHROPIC_IDENTITY_TOKEN_FILE: "",
  AWS_SHARED_CREDENTIALS_FILE: "",
  AZURE_CONFIG_DIR: "",
  CARGO_HOME: "credentials.toml",
  CLAUDE_CODE_CLIENT_KEY: "",
  CLOUDSDK_CONFIG: "",
  DOCKER_CONFIG: "config.json",
  GH_CONFIG_DIR: "hosts.yml",
  GNUPGHOME: "",
  GOOGLE_APPLICATION_CREDENTIALS: "",
  HISTFILE: "",
  KUBECONFIG: "",
  NETRC: "",
  NPM_CONFIG_USERCONFIG: "",
  PGPASSFILE: "",
};

const SHELL_FILES = [
  [".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_aliases"],
  [".zshenv", ".zprofile", ".zshrc", ".config/fish/config.fish"],
].flat();
const ASSIGNMENT = /(?:\b(\w+)=|\bset +(?:-\w+ +)+(\w+) +)["']?([^\s"'$`~/][^\s"']{7,})/g;
const MAX_SHELL_FILE_BYTES = 1024 * 1024;

// All else in these two homes is hidden. What stays is the programs that commands run, and instructions for a model.
const OPEN_IN_CODEX_HOME = ["tmp", "packages", "skills", "AGENTS.md", "AGENTS.override.md"];
const OPEN_IN_CLAUDE_HOME = ["skills", "plugins", "agents", "commands", "workflows", "rules", "CLAUDE.md"];

/** A program can create these at any time, and an agent's rules are fixed when it starts. */
const EXPECTED_IN_CODEX_HOME = ["auth.json", "sessions", "history.jsonl", "shell_snapshots"];
const EXPECTED_IN_STATE_ROOT = ["background", "processes"];

const LINK_DEPTH = 2;

/** The private places of one user. Each is a path as it is named, which may be a link or may not exist. */
export interface Stores {
  paths: string[];
  /** Those that are to be hidden even if they come to exist only later. */
  expected: string[];
}

function entriesBut(directory: string, open: string[], env: NodeJS.ProcessEnv): string[] {
  const programs = (env.PATH ?? "").split(delimiter);
  return entriesOf(directory).filter(({ name }) => !open.includes(name)).map(({ name }) => join(directory, name))
    .filter((path) => !programs.some((folder) => isWithin(folder, path)));
}

function setsSecret(file: string): boolean {
  try {
    const stats = statSync(file);
    const text = stats.isFile() && stats.size <= MAX_SHELL_FILE_BYTES ? readFileSync(file, "utf8") : "";
    return [...text.matchAll(ASSIGNMENT)].some(([, name, fishName, value]) => looksSecret(name ?? fishName!, value!));
  } catch {
    return false;
  }
}

/** The links in a store, as a dotfile manager makes them. One to a program, as in a Python environment, is no secret. */
function linksIn(directory: string, depth = 1): string[] {
  return entriesOf(directory).flatMap((entry) => {
    const path = join(directory, entry.name);
    if (entry.isDirectory()) return depth < LINK_DEPTH ? linksIn(path, depth + 1) : [];
    const isProgram = (target: string): boolean => /[\\/]s?bin[\\/][^\\/]+$/.test(target);
    return entry.isSymbolicLink() ? reachable([path]).filter((target) => !isProgram(target)) : [];
  });
}

/** The stores of the user whose environment this is. `logFolders` are those that Codex's config moves out of its home. */
export function findStores(env: NodeJS.ProcessEnv, logFolders: string[] = []): Stores {
  const home = userHome(env);
  const configHome = env.XDG_CONFIG_HOME || join(home, ".config");
  const credentials = [
    ...IN_HOME.map((name) => join(home, name)),
    ...IN_HOME.filter((name) => name.startsWith(".config/")).map((name) => join(configHome, name.slice(8))),
    ...Object.entries(MOVED_BY).flatMap(([name, file]) =>
      (env[name] ?? "").split(delimiter).filter(Boolean).map((value) => resolve(value, file))
    ),
  ];
  const inEach = (homes: (string | undefined)[], open: string[]): string[] =>
    [...new Set(homes)].flatMap((directory) => directory ? entriesBut(directory, open, env) : []);
  const named = (folder: string, pattern: RegExp): string[] =>
    entriesBut(folder, [], {}).filter((path) => pattern.test(basename(path)));
  return {
    paths: [
      ...credentials,
      ...[...new Set(credentials)].flatMap((path) => linksIn(path)),
      ...named(home, NAMED_IN_HOME),
      ...SHELL_FILES.map((name) => join(home, name)).filter(setsSecret),
      ...inEach([codexHome(env), join(home, ".codex")], OPEN_IN_CODEX_HOME),
      ...inEach([env.CLAUDE_CONFIG_DIR, join(home, ".claude")], [...OPEN_IN_CLAUDE_HOME, ".claude.json.lock"]),
      ...[env.CODEX_SQLITE_HOME, ...logFolders].flatMap((folder) => folder ? named(folder, /\.(sqlite|log)\b/) : []),
    ],
    expected: [
      ...EXPECTED_IN_CODEX_HOME.map((name) => join(real(codexHome(env)), name)),
      ...EXPECTED_IN_STATE_ROOT.map((name) => join(real(stateRoot(env)), name)),
    ],
  };
}
