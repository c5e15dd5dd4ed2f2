// Writes self-contained executables into `dist/`, with their licence notices and checksums. Run `npm/build.ts` first.
//
//   deno run -A npm/binaries.ts [TARGET…]   the release binaries, by default all five
//   deno run -A npm/binaries.ts offline     one for this machine, with nothing to download
import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { PRODUCT } from "../src/base/product.ts";
import { compileBinary, OFFLINE } from "./compile.ts";
import { NOTICES_FILE, thirdPartyNotices } from "./notices.ts";

const DIST = "dist";
const CHECKSUMS = "SHA256SUMS";
const TARGETS = [
  "x86_64-unknown-linux-gnu",
  "aarch64-unknown-linux-gnu",
  "x86_64-apple-darwin",
  "aarch64-apple-darwin",
  "x86_64-pc-windows-msvc",
];

function checksumLine(name: string): string {
  return `${createHash("sha256").update(readFileSync(join(DIST, name))).digest("hex")}  ${name}\n`;
}

const targets = process.argv.length > 2 ? process.argv.slice(2) : TARGETS;
const unknown = targets.find((target) => target !== OFFLINE && !TARGETS.includes(target));
if (unknown) throw new Error(`Unknown target ${unknown}. The targets are ${TARGETS.join(", ")} and ${OFFLINE}.`);

mkdirSync(DIST, { recursive: true });
for (const target of targets) {
  await compileBinary(target, join(DIST, target === OFFLINE ? PRODUCT : `${PRODUCT}-${target}`));
}

copyFileSync("LICENSE", join(DIST, "LICENSE"));
writeFileSync(join(DIST, NOTICES_FILE), await thirdPartyNotices("deno"));
const shipped = readdirSync(DIST).filter((name) => name !== CHECKSUMS).sort();
writeFileSync(join(DIST, CHECKSUMS), shipped.map(checksumLine).join(""));
console.log(readFileSync(join(DIST, CHECKSUMS), "utf8").trimEnd());
