// Builds `generated/` (code that runs inside the script sandbox) and then `npm/dist/` (the command).
import { chmodSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { builtinScript } from "./builtin-script.ts";
import { bundle } from "./bundle.ts";
import { guestScript } from "./guest-script.ts";

const BUILTINS = "src/workflows/builtin";
const GUESTS = { guest: "src/script/guest/main.ts", "guest-extras": "src/script/guest/extras/main.ts" };

mkdirSync("generated", { recursive: true });
await Promise.all([
  ...readdirSync(BUILTINS, { withFileTypes: true }).filter((entry) => entry.isDirectory()).map(async ({ name }) => {
    writeFileSync(`generated/${name}.js`, builtinScript(await bundle(`${BUILTINS}/${name}/main.ts`)));
  }),
  ...Object.entries(GUESTS).map(async ([name, entry]) => {
    writeFileSync(`generated/${name}.js`, guestScript(await bundle("--minify", entry)));
  }),
]);

rmSync("npm/dist", { recursive: true, force: true });
await bundle("--minify", "--code-splitting", "--outdir", "npm/dist", "cli.ts");
chmodSync("npm/dist/cli.js", 0o755);
