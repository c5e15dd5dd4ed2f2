import { distance } from "fastest-levenshtein";
import { invalidInput } from "./errors.ts";

/** The candidate that `word` most likely meant: another letter case, a prefix or a small typo. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const typed = word.toLowerCase();
  let best: string | undefined;
  let bestCost = Math.max(2, Math.floor(typed.length / 3)) + 1;
  for (const candidate of candidates) {
    const known = candidate.toLowerCase();
    const isPart = typed.length >= 3 && (known.startsWith(typed) || known.endsWith(typed) || typed.startsWith(known));
    const isShuffled = [...typed].sort().join("") === [...known].sort().join("");
    const cost = Math.min(distance(typed, known), isPart || isShuffled ? 1.5 : Infinity);
    if (cost < bestCost && cost < known.length) [best, bestCost] = [candidate, cost];
  }
  return best;
}

/** A sentence, with a leading space, that suggests the nearest candidate; empty when none is near. */
export function didYouMean(word: string, candidates: Iterable<string>, prefix = ""): string {
  const match = nearest(word, candidates);
  return match === undefined ? "" : ` Did you mean ${prefix}${match}?`;
}

/** The agents that a user means by `name`: the one with that id or number, or else all with that label. */
export function agentsNamed<Agent>(
  name: string,
  agents: Agent[],
  refOf: (agent: Agent) => { agentId: string | null; label: string },
  mustBeOne = false,
): Agent[] {
  const id = `agent_${name.replace(/^agent_/i, "")}`;
  const byId = agents.filter((agent) => refOf(agent).agentId === id);
  const named = byId.length ? byId : agents.filter((agent) => refOf(agent).label === name);
  if (!mustBeOne || named.length < 2) return named;
  const ids = named.slice(0, 10).map((agent) => refOf(agent).agentId).join(", ") + (named.length > 10 ? ", …" : "");
  throw invalidInput(`${named.length} agents have the label ${JSON.stringify(name)}; give an id: ${ids}.`);
}
