import manifest from "../../package.json" with { type: "json" };

/** The name of the package and of its command. */
export const PRODUCT: string = manifest.name;

/** The package version. */
export const VERSION: string = manifest.version;

/** Set to "1" for an agent's app-server, hooks and commands, so that our own hooks know to do nothing. */
export const AGENT_VARIABLE = "ULTRACODE_FOR_CODEX_AGENT";
