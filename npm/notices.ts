import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { bundle } from "./bundle.ts";
import { BUILTIN_ENTRIES, GUEST_ENTRIES, PROGRAM_ENTRIES } from "./entries.ts";

/** The name of the file that holds the notices. */
export const NOTICES_FILE = "THIRD_PARTY_NOTICES.txt";

const PACKAGE_DIRECTORY = /(?<=^\/\/ )\S*node_modules\/(@[^/\s]+\/)?[^/\s]+/gm;
const RULE = "-".repeat(80);

/** The directory of each package that has code in a bundle. Unless it minifies, the bundler names each file it takes. */
async function bundledPackages(): Promise<string[]> {
  const entries = [...PROGRAM_ENTRIES, ...Object.values(BUILTIN_ENTRIES), ...Object.values(GUEST_ENTRIES)];
  const bundles = await Promise.all(entries.map((entry) => bundle(entry)));
  return [...new Set(bundles.flatMap((code) => code.match(PACKAGE_DIRECTORY) ?? []))].sort();
}

function noticeOf(directory: string): string {
  const { name, version, license } = JSON.parse(readFileSync(join(directory, "package.json"), "utf8"));
  const texts = readdirSync(directory).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
    .map((file) => readFileSync(join(directory, file), "utf8").trim());
  if (!texts.length) throw new Error(`${directory} has no licence file to ship.`);
  return `${RULE}\n${name} ${version} (${license})\n${RULE}\n\n${texts.join("\n\n")}\n`;
}

/** The licence of every bundled library, and of the packages named in `others`. */
export async function thirdPartyNotices(...others: string[]): Promise<string> {
  const directories = [...await bundledPackages(), ...others.map((name) => join("node_modules", name))];
  return ["This program contains the following software.\n", ...directories.map(noticeOf)].join("\n");
}
