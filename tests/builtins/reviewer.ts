// A scripted reviewer. It reports a planted marker only when its prompt holds it, so it tests coverage, not judgement.
import type { ModelRequest, Reply } from "../../tools/scripted-model.ts";
import { HOSTED_FAILURES } from "../../tools/scripted-model/hosted-failures.ts";
import { commitFiles, writeFiles } from "../support/scratch.ts";
import { createWorld } from "../support/world.ts";

export type Role = "scope" | "find" | "sweep" | "repair" | "verify" | "synthesis";

/** An answer to send as JSON, or a reply of another kind. Undefined leaves it to the usual answer. */
export type Answer = object | Reply | undefined;
export type Answers = Partial<Record<Role, (prompt: string, request: ModelRequest) => Answer | Promise<Answer>>>;

export const REFUSED: Reply = HOSTED_FAILURES.policy;

const OPENINGS: Record<string, Role> = {
  "the planner": "scope",
  "a finder": "find",
  "the last finder": "sweep",
  "correcting a citation": "repair",
  "a verifier": "verify",
  "the editor of the report": "synthesis",
};

const LENS = /<lens-\w+>.*?<\/lens-\w+>/s;

export const roleOf = (prompt: string) => OPENINGS[/^You are (.*?) in a code review/.exec(prompt)?.[1] ?? ""];

export function lenses(count: number) {
  return {
    lenses: Array.from({ length: count }, (_, n) => ({ key: `lens-${n}`, title: `Lens ${n}`, focus: "Look." })),
  };
}

export function claim(file: string, line: number | null, summary: string, more = {}) {
  return { file, line, summary, failureScenario: "It fails.", severity: "P1", evidenceRefs: [] as string[], ...more };
}

export const verdict = (verdict: string, severity = "P1") => ({ evidence: "Traced.", verdict, severity });

/** A claim for each `BUG_…` in the diff of a prompt, cited as the prompt shows it. */
export function planted(prompt: string) {
  const claims = [];
  let [file, ref] = ["", ""];
  for (const row of prompt.split("\n")) {
    const [, heading, name] = /^(FILE|REF) ("(?:[^"\\]|\\.)*")/.exec(row) ?? [];
    if (heading === "FILE") file = JSON.parse(name!);
    if (heading === "REF") ref = JSON.parse(name!);
    const [, line, marker] = /^(\d*)[|…].*?(BUG_\w+)/s.exec(row) ?? [];
    if (marker) claims.push(claim(file, line ? Number(line) : null, marker, { evidenceRefs: [ref] }));
  }
  return claims;
}

/** The candidates in the prompt of the synthesis, each with a decision to report it. */
export function reportAll(prompt: string) {
  const ids = [...prompt.matchAll(/"candidateId":"(\w+)"/g)].map(([, id]) => id!);
  return ids.map((candidateId) => ({
    candidateId,
    reason: "Real.",
    action: "report",
    coveredBy: null as string | null,
  }));
}

const USUAL: Answers = {
  scope: () => lenses(1),
  find: (prompt) => ({ candidates: planted(prompt) }),
  sweep: () => ({ candidates: [] }),
  verify: () => verdict("CONFIRMED"),
  synthesis: (prompt) => ({ decisions: reportAll(prompt), summary: "An overview." }),
};

/** What the scripted reviewer says to this prompt, when nothing makes it deviate. */
export function usualReview(request: ModelRequest): Reply {
  const { prompt } = request;
  return { kind: "say", text: JSON.stringify(USUAL[roleOf(prompt)!]!(prompt, request)) };
}

/** A world whose model is the scripted reviewer. Set `answers` to make it deviate. */
export async function reviewWorld() {
  const state = { answers: {} as Answers };
  const asked: { role: Role; prompt: string; effort: string | undefined }[] = [];
  const world = await createWorld({
    async script(request) {
      const { body, latest } = request;
      // A finder's later turn counts as its first prompt with another lens.
      const prompt = request.prompt.replace(LENS, (first) => LENS.exec(latest)?.[0] ?? first);
      const role = roleOf(prompt);
      if (!role) return undefined;
      asked.push({ role, prompt, effort: body.reasoning?.effort });
      const answer = await state.answers[role]?.(prompt, request) ?? await USUAL[role]?.(prompt, request);
      return !answer || "kind" in answer ? answer as Reply : { kind: "say", text: JSON.stringify(answer) };
    },
  });
  return Object.assign(state, world, {
    /** What the model was asked since the last call. */
    takeAsked: () => asked.splice(0),
    /** Makes the project a repository with these untracked files. */
    change(files: Record<string, string>) {
      commitFiles(world.project, { README: "A project.\n" });
      writeFiles(world.project, files);
    },
    review: (args: object = { level: "high" }, ...flags: string[]) =>
      world.run("--name", "code-review", "--args", JSON.stringify(args), ...flags),
  });
}

/** `count` files of about `bytes` each. */
export function manyFiles(count: number, bytes: number, word = "value") {
  const rows = (file: number) =>
    Array.from(
      { length: Math.ceil(bytes / 50) },
      (_, n) => `${`const ${word}${n} = compute(${file}, ${n});`.padEnd(47)}//\n`,
    );
  const name = (file: number) =>
    `src/part${String(Math.floor(file / 25)).padStart(3, "0")}/file${String(file).padStart(4, "0")}.ts`;
  return Object.fromEntries(Array.from({ length: count }, (_, file) => [name(file), rows(file).join("")]));
}

/** Each finding as `summary file:line`, sorted. */
export function places({ findings }: { findings: { summary: string; file: string; line: number | null }[] }) {
  return findings.map(({ summary, file, line }) => `${summary} ${file}:${line}`).sort();
}
