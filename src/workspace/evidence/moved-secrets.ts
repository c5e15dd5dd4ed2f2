import { type GitPlace, streamGit } from "../../git/command.ts";
import { SUBMODULE } from "../../git/raw-diff.ts";
import type { ChangedFile } from "./changed-files.ts";
import { SNIFF_BYTES } from "./working-file.ts";

/** Whether a text is largely the content of a secret file that the change deleted. */
export type MovedSecretTest = (text: string) => boolean;

/** The lines that could hold a value: not comments, and too long to be mere punctuation. */
function tellingLines(text: string): string[] {
  return text.split("\n").map((line) => line.trim()).filter((line) => line.length >= 6 && !line.startsWith("#"));
}

async function readBlobStart(place: GitPlace, id: string): Promise<string> {
  let text = "";
  for await (const chunk of streamGit(place, ["cat-file", "blob", id])) {
    text += chunk;
    if (text.length >= SNIFF_BYTES) break;
  }
  return text.slice(0, SNIFF_BYTES);
}

/** To git, a plain `mv .env notes.txt` is a deletion and an unrelated new file. This test links the two again. */
export async function movedSecretTest(
  place: GitPlace,
  files: ChangedFile[],
  isSecret: (path: string) => boolean,
): Promise<MovedSecretTest> {
  const secrets: string[][] = [];
  for (const { steps } of files.filter(({ steps }) => steps.some(({ oldPath }) => isSecret(oldPath)))) {
    for (const { before, after } of steps) {
      if (before && before.mode !== SUBMODULE && !after) {
        secrets.push(tellingLines(await readBlobStart(place, before.id)));
      }
    }
  }
  return (text) => {
    const lines = new Set(secrets.length ? tellingLines(text) : []);
    return secrets.some((secret) =>
      secret.length > 0 && secret.filter((line) => lines.has(line)).length * 2 >= secret.length
    );
  };
}
