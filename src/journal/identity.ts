import type { Capabilities } from "../backends/backend.ts";
import { sha256 } from "../base/hash.ts";
import { canonicalJson } from "../base/json.ts";
import type { SemanticOptions } from "./entries.ts";

/** Calls in a row mostly share their options. Sorting those would be much of a replay's time, and holding them of its memory. */
let latest: { text: string; canonical: string; options: SemanticOptions } | undefined;

function remembered(options: SemanticOptions): NonNullable<typeof latest> {
  const text = options === latest?.options ? latest.text : JSON.stringify(options);
  if (text !== latest?.text) latest = { text, canonical: canonicalJson({ ...options, key: undefined }), options };
  return latest;
}

/** `options`, or the equal object that the last call had. */
export function sharedOptions(options: SemanticOptions): SemanticOptions {
  return remembered(options).options;
}

/** The same for calls that ask the same thing of the same kind of agent, whatever their keys. */
export function agentIdentity(promptHash: string, options: SemanticOptions, capabilities?: Capabilities): string {
  return sha256(promptHash + remembered(capabilities ? { ...options, capabilities } : options).canonical);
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

const DIGEST_RANGE = 2 ** 48;

/** What one call adds to the digest of a set of calls. */
export function digestOf(callKey: string): number {
  return parseInt(callKey.slice(-12), 16);
}

/** A digest with another added, or with a negative one taken out. The order of the changes does not matter. */
export function addToDigest(digest: number, other: number): number {
  return (digest + other + DIGEST_RANGE) % DIGEST_RANGE;
}
