import type { FileChange } from "../../../script/globals.ts";
import type { Block } from "./blocks.ts";

const EXCERPT_CHARACTERS = 12_000;

/** Where a claim points. */
export interface Citation {
  file: string;
  line: number | null;
  evidenceRefs: string[];
}

/** A citation in the index's own spelling, or what is wrong with it. */
export type CheckedCitation = { citation: Citation; normalizedRefs: number } | { problem: string };

function unwrapped(text: string): string {
  return text.trim().replace(/^(["'`])(.*)\1$/s, "$2");
}

function distance({ span }: Block, line: number): number {
  return span ? Math.max(0, span[0] - line, line - span[1]) : Number.MAX_SAFE_INTEGER;
}

/** Everything that may be cited. */
export class EvidenceIndex {
  readonly #blocks = new Map<string, Block[]>();
  readonly #owners = new Map<string, FileChange>();

  constructor(blocks: Block[]) {
    for (const block of blocks) {
      const { file, index, ref } = block;
      if (index === 0) {
        this.#blocks.set(file.path, []);
        for (const whole of [file, ...file.diffs]) this.#owners.set(whole.ref, file);
      }
      this.#blocks.get(file.path)!.push(block);
      this.#owners.set(ref, file);
    }
  }

  /** The changed file that `name` can only mean, though it be quoted or begin with `./` or git's `b/`. */
  fileNamed(name: string): FileChange | undefined {
    const bare = unwrapped(name);
    return [name, bare, bare.replace(/^(\.\/|[ab]\/|file:)/, "")]
      .map((path) => this.#owners.get(`file:${path}`)).find(Boolean);
  }

  /** A citation of a place that exists, with the narrowest ref that shows it. */
  cite(file: string, line: number | null): Citation {
    const block = line === null ? undefined : this.#blocks.get(file)!.findLast((block) => distance(block, line) === 0);
    return { file, line, evidenceRefs: [block?.ref ?? `file:${file}`] };
  }

  /** Mends slips of spelling, and refuses a file, line or ref that the change does not have. */
  check({ file: name, line, evidenceRefs }: Citation): CheckedCitation {
    const file = this.fileNamed(name);
    if (!file) return { problem: `${JSON.stringify(name)} is not a file of the change` };
    if (line !== null && (line < 1 || line > file.lineCount)) {
      return { problem: `${JSON.stringify(file.path)} has no line ${line} (lines now: ${file.lineCount})` };
    }
    const refs = evidenceRefs.map((ref) => this.#refNamed(ref));
    const missing = evidenceRefs[refs.indexOf(undefined)];
    if (missing !== undefined) return { problem: `the ref ${JSON.stringify(missing)} does not exist` };
    const known = refs as string[];
    const own = known.some((ref) => this.#owners.get(ref) === file) ? [] : this.cite(file.path, line).evidenceRefs;
    return {
      citation: { file: file.path, line, evidenceRefs: [...new Set([...own, ...known])] },
      normalizedRefs: known.filter((ref, at) => ref !== evidenceRefs[at]).length,
    };
  }

  /** The few blocks that bear most on a sound citation: that of its line, those that it cites, then their neighbours. */
  excerpt({ file, line, evidenceRefs }: Citation): Block[] {
    const paths = new Set([file, ...evidenceRefs.map((ref) => this.#owners.get(ref)!.path)]);
    const blocks = [...paths].flatMap((path) => this.#blocks.get(path)!);
    const gap = (block: Block): number => block.file.path === file && line ? distance(block, line) : 2 ** 32;
    const tier = (block: Block): number => gap(block) === 0 ? 0 : evidenceRefs.includes(block.ref) ? 1 : 2;
    const chosen = new Set<Block>();
    let size = 0;
    for (const block of blocks.toSorted((a, b) => tier(a) - tier(b) || gap(a) - gap(b))) {
      size += block.text.length + block.ref.length;
      if (size > EXCERPT_CHARACTERS && chosen.size) break;
      chosen.add(block);
    }
    return blocks.filter((block) => chosen.has(block));
  }

  #refNamed(given: string): string | undefined {
    const ref = unwrapped(given);
    const exact = [given, ref].find((name) => this.#owners.has(name));
    if (exact) return exact;
    const [, type, path = "", number = ""] = /^(diff|hunk):(?:committed:|staged:|unstaged:)?(.*?)(:\d+)?$/s.exec(ref) ??
      [];
    if (!type) return this.fileNamed(ref)?.ref;
    // The kind can be supplied only when the file has just one.
    const file = this.fileNamed(path);
    const mended = file?.diffs.length === 1 ? `${type}:${file.diffs[0]!.kind}:${file.path}${number}` : "";
    return this.#owners.has(mended) ? mended : undefined;
  }
}
