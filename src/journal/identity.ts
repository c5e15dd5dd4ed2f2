import { sha256 } from "../base/hash.ts";
import { canonicalJson } from "../base/json.ts";
import type { SemanticOptions } from "./entries.ts";

/** Calls in a row mostly share their options, and sorting those is much of what a replay costs. */
let latest = { text: "", canonical: "" };

/** The same for calls that ask the same thing of the same kind of agent, whatever their keys. */
export function agentIdentity(promptHash: string, options: SemanticOptions): string {
  const text = JSON.stringify(options);
  if (text !== latest.text) latest = { text, canonical: canonicalJson({ ...options, key: undefined }) };
  return sha256(promptHash + latest.canonical);
}

/**
 * Names one call for every attempt of a run. The order in which different calls start is no part of it.
 *
 * @param scope Empty in the main script; in a nested workflow, the call key of its invocation.
 * @param place The call's key, or else how many identical calls came before it in its scope.
 */
export function callKeyOf(scope: string, identity: string, place: string | number): string {
  return sha256(JSON.stringify([scope, identity, place]));
}

/** How a timer's result names a call that it overtook. The end of its key alone keeps long lists small. */
export function shortKey(callKey: string): string {
  return callKey.slice(-12);
}
