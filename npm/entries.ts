import { readdirSync } from "node:fs";

const BUILTINS = "src/workflows/builtin";

/** The command and the library. */
export const PROGRAM_ENTRIES: string[] = ["cli.ts", "mod.ts"];

/** The entry of each built-in workflow, by its name in `generated/`. */
export const BUILTIN_ENTRIES: Record<string, string> = Object.fromEntries(
  readdirSync(BUILTINS, { withFileTypes: true }).filter((entry) => entry.isDirectory())
    .map(({ name }) => [name, `${BUILTINS}/${name}/main.ts`]),
);

/** The entries of the code that gives a script its globals, by their names in `generated/`. */
export const GUEST_ENTRIES: Record<string, string> = {
  "guest": "src/script/guest/main.ts",
  "guest-extras": "src/script/guest/extras/main.ts",
};
