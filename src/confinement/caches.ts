// Tools that fail when they cannot write a cache. `HOME` and `XDG_CACHE_HOME` stay as they are, since they also hold what
// is installed, such as toolchains, browsers and modules.
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { userHome } from "../base/homes.ts";
import { entriesOf } from "../base/paths.ts";
import { projectDirectories } from "../git/project.ts";

const CACHES = ["npm_config_cache", "PIP_CACHE_DIR", "UV_CACHE_DIR", "GOCACHE", "GOLANGCI_LINT_CACHE", "CCACHE_DIR"];

/** These would go into the project. Pytest keeps its cache under `TOX_ENV_DIR`, which needs none of its options. */
const OUTPUTS = ["CARGO_TARGET_DIR", "TOX_ENV_DIR", "RUFF_CACHE_DIR", "MYPY_CACHE_DIR", "COVERAGE_FILE"];

/** How deep in Cargo's home each package lies. */
const CARGO_DEPTHS: Record<string, number> = { registry: 3, git: 2 };

/** Where commands run, and where their tools may keep things. */
export interface CachePlace {
  cwd: string;
  checkout: string;
  canWrite: boolean;
  canDownload: boolean;
  scratch: string;
  /** For packages that the project's files go on pointing to. */
  stores: string;
}

/** Makes `copy` a folder that can be added to, with links to what lies `depth` levels down in `original`. */
function linkEntries(original: string, copy: string, depthOf: (name: string) => number): void {
  mkdirSync(copy, { recursive: true });
  for (const entry of entriesOf(original)) {
    const [from, to, depth] = [join(original, entry.name), join(copy, entry.name), depthOf(entry.name)];
    if (depth > 0 && entry.isDirectory()) linkEntries(from, to, () => depth - 1);
    // Those with a dot are locks and indexes, which Cargo must write and can fetch again.
    else if (!entry.name.startsWith(".") && entry.name !== "config.json") symlinkSync(from, to);
  }
}

function cargoHome(stores: string, env: NodeJS.ProcessEnv): Record<string, string> {
  const [original, copy] = [env.CARGO_HOME || join(userHome(env), ".cargo"), join(stores, "cargo")];
  if (!entriesOf(stores).some(({ name }) => name === "cargo")) {
    linkEntries(original, copy, (name) => CARGO_DEPTHS[name] ?? 0);
  }
  return { CARGO_HOME: copy };
}

/** The user's modules serve as the first proxy. */
function goModules(stores: string, env: NodeJS.ProcessEnv): Record<string, string> {
  const goPath = env.GOPATH?.split(delimiter)[0] || join(userHome(env), "go");
  const installed = pathToFileURL(join(env.GOMODCACHE || join(goPath, "pkg/mod"), "cache/download"));
  return {
    GOMODCACHE: join(stores, "go"),
    GOPROXY: `${installed},${env.GOPROXY || "https://proxy.golang.org,direct"}`,
  };
}

/** The variables that send each tool's writing to where it is allowed. */
export function cacheVariables(place: CachePlace, env: NodeJS.ProcessEnv): Record<string, string> {
  const { cwd, checkout, canWrite, canDownload, scratch, stores } = place;
  const uses = (file: string): boolean =>
    projectDirectories(cwd, checkout).some((directory) => existsSync(join(directory, file)));
  const pnpmStore = join(stores, "pnpm");
  return {
    ...Object.fromEntries(
      [...CACHES, ...canWrite ? [] : OUTPUTS].map((name) => [name, join(scratch, name.toLowerCase())]),
    ),
    // With a new cache, each would look for an update of itself.
    npm_config_update_notifier: "false",
    PIP_DISABLE_PIP_VERSION_CHECK: "1",
    // A link into the cache would outlive it.
    UV_LINK_MODE: "copy",
    // npm warns of a setting that it does not know.
    ...canWrite && uses("pnpm-lock.yaml") && { npm_config_store_dir: pnpmStore, pnpm_config_store_dir: pnpmStore },
    ...canDownload && uses("Cargo.toml") && cargoHome(stores, env),
    ...canDownload && uses("go.mod") && goModules(stores, env),
  };
}
