import type { ValueType } from "../../base/values.ts";

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** A length of time, such as `90s` or `1.5h`, in milliseconds. A bare number needs a `bareUnit`. */
export function duration(
  expected: string,
  { minMs = 0, maxMs = Number.MAX_SAFE_INTEGER, bareUnit }: { minMs?: number; maxMs?: number; bareUnit?: "s" } = {},
): ValueType<number> {
  return {
    placeholder: "DURATION",
    expected,
    parse(text: string): number | undefined {
      const [, amount, unit = bareUnit] = /^(\d*\.?\d+)(ms|[smhdw])?$/.exec(text.toLowerCase()) ?? [];
      const ms = Math.round(Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS]);
      return ms >= minMs && ms <= maxMs ? ms : undefined;
    },
  };
}
