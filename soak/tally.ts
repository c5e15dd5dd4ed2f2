/** What must never happen. */
export const FAULTS = [
  "results lost",
  "agents repeated",
  "side effects repeated",
  "responses that had arrived, bought again",
  "questions asked again",
  "notices doubled",
  "notices missed",
  "processes left",
  "temporary files left",
  "rounds unfinished",
] as const;

/** What went wrong in a round, and what the round did. */
export class Tally {
  readonly faults: { kind: typeof FAULTS[number]; detail: string }[] = [];
  readonly deeds: Map<string, number> = new Map();

  /** Notes one fault. */
  fault(kind: typeof FAULTS[number], detail: string): void {
    this.faults.push({ kind, detail });
  }

  /** Counts something that really happened, which a planned blow that came too late did not. */
  did(what: string, times = 1): void {
    this.deeds.set(what, (this.deeds.get(what) ?? 0) + times);
  }

  /** Takes in another tally. */
  add({ faults, deeds }: Tally): void {
    this.faults.push(...faults);
    deeds.forEach((times, what) => this.did(what, times));
  }
}
