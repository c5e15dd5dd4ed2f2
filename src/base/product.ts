import manifest from "../../package.json" with { type: "json" };

/** The name of the package and of its command. */
export const PRODUCT: string = manifest.name;

/** The package version. */
export const VERSION: string = manifest.version;
