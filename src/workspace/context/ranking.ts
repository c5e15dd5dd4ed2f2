import { byPath } from "../../git/status.ts";
import { type Project, readProjectFile } from "./project-files.ts";

const MAX_TERMS = 32;
const MAX_SEARCHED_FILES = 3000;
const OVERVIEW = /^(README(\.\w+)?|AGENTS\.md|package\.json|deno\.json|pyproject\.toml|Cargo\.toml|go\.mod|Makefile)$/i;
// What a word of the query is worth in a file's name, elsewhere in its path, and in its text.
const [IN_NAME, IN_PATH, IN_TEXT] = [3, 2, 1];

interface Candidate {
  path: string;
  /** Its place when the query does not decide: changed files, the project's overview, then by depth. */
  tier: number;
  /** For each word of the query, what it is worth here. */
  matches: number[];
  score: number;
}

function byRank(a: Candidate, b: Candidate): number {
  return b.score - a.score || a.tier - b.tier || byPath(a, b);
}

function toCandidate(project: Project, path: string, terms: string[]): Candidate {
  const lower = path.toLowerCase();
  const name = lower.slice(lower.lastIndexOf("/") + 1);
  const matches = terms.map((term) => name.includes(term) ? IN_NAME : lower.includes(term) ? IN_PATH : 0);
  const tier = project.changed.has(path) ? 0 : OVERVIEW.test(path) ? 1 : 1 + path.split("/").length;
  return { path, tier, matches, score: 0 };
}

/** Sorts by score, in which a word counts for more the fewer files have it. */
function rank(candidates: Candidate[], terms: string[]): Candidate[] {
  const weights = terms.map((_, term) =>
    Math.log((candidates.length + 1) / Math.max(1, candidates.filter(({ matches }) => matches[term]).length))
  );
  for (const candidate of candidates) {
    candidate.score = candidate.matches.reduce((sum, worth, term) => sum + worth * weights[term]!, 0);
  }
  return candidates.sort(byRank);
}

/** `paths`, most relevant first. Only the likeliest few thousand are searched for the query's words. */
export function rankFiles(project: Project, paths: string[], query: string): string[] {
  const terms = [...new Set(query.toLowerCase().match(/[\p{L}\p{N}_]{2,}/gu))].slice(0, MAX_TERMS);
  const byName = rank(paths.map((path) => toCandidate(project, path, terms)), terms);
  const searched = byName.splice(0, terms.length ? MAX_SEARCHED_FILES : 0);
  for (const candidate of searched) {
    const file = readProjectFile(project, candidate.path);
    const text = "refusal" in file ? "" : file.text.toLowerCase();
    candidate.matches = terms.map((term, index) => candidate.matches[index] || (text.includes(term) ? IN_TEXT : 0));
  }
  return [...rank(searched, terms), ...byName].map(({ path }) => path);
}
