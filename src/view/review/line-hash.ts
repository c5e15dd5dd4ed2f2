// The fingerprint by which GitHub's code scanning follows an alert as lines move. Its upload action works out the same
// value, and warns of any other.
const WINDOW = 100;
const BASE = 37n;
const END_OF_FILE = "\uffff";

/** A hash of the hundred characters from the start of a line on, spaces and tabs aside, and which such line it is. */
export function lineHash(source: string, line: number): string {
  const text = source.replace(/\r\n?/g, "\n").replace(/[ \t]/g, "") + END_OF_FILE;
  const starts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)].slice(0, line);
  const windowAt = (start: number): string => text.slice(start, start + WINDOW);
  const own = windowAt(starts.at(-1)!);
  let hash = 0n;
  for (let at = 0; at < WINDOW; at++) hash = BigInt.asUintN(64, hash * BASE + BigInt(own.charCodeAt(at) || 0));
  return `${hash.toString(16)}:${starts.filter((start) => windowAt(start) === own).length}`;
}
