import { compilePattern } from "./keywords.ts";
import type { Rules } from "./normalize.ts";
import { samplePattern } from "./pattern-sample.ts";
import { boundOf } from "./variants.ts";

const instant = (serial: number): string => new Date(Date.UTC(2000, 0, 1 + serial, 0, 0, serial)).toISOString();
const address = (serial: number): string => `https://example.com/${serial}`;

const FORMATS = new Map<string | undefined, (serial: number) => string>(Object.entries({
  "date-time": instant,
  "iso-date-time": instant,
  "date": (serial) => instant(serial).slice(0, 10),
  "time": (serial) => instant(serial).slice(11),
  "iso-time": (serial) => instant(serial).slice(11),
  "duration": (serial) => `P${serial + 1}D`,
  "email": (serial) => `user${serial}@example.com`,
  "hostname": (serial) => `host${serial}.example.com`,
  "ipv4": (serial) => `192.0.2.${serial % 256}`,
  "ipv6": (serial) => `2001:db8::${(serial % 65536).toString(16)}`,
  "uuid": (serial) => `00000000-0000-4000-8000-${String(serial).padStart(12, "0")}`,
  "uri": address,
  "url": address,
  "uri-reference": address,
  "uri-template": address,
  "json-pointer": (serial) => `/${serial}`,
  "json-pointer-uri-fragment": (serial) => `#/${serial}`,
  "relative-json-pointer": (serial) => `${serial}`,
  "byte": (serial) => btoa(`${serial}`),
}));

/** A string within the lengths, format and patterns of `parts`. Each `serial` gives another, where there is one. */
export function placeholderString(parts: Rules[], label: string, serial: number): string {
  const min = boundOf(parts, "minLength") ?? 0;
  const max = boundOf(parts, "maxLength") ?? Infinity;
  const patterns = parts.flatMap(({ pattern }) => pattern ?? []);
  const fits = (text: string): boolean =>
    [...text].length >= min && [...text].length <= max && patterns.every((source) => compilePattern(source).test(text));

  const format = parts.map((part) => FORMATS.get(part.format)).find(Boolean);
  const labelled = `${label}-${serial + 1}`.padEnd(min, "x");
  const plain = format?.(serial) ?? labelled.slice(Math.max(0, labelled.length - max));
  if (fits(plain)) return plain;
  for (const stretch of [1, 0, ...Array.from({ length: Math.min(min, 64) }, (_, index) => index + 2), min]) {
    const samples = patterns.map((pattern) => samplePattern(pattern, serial, stretch));
    const match = samples.flatMap((text) => [text, text.padEnd(min, "x"), text.padStart(min, "x")]).find(fits);
    if (match !== undefined) return match;
  }
  return plain;
}

/** A number within the bounds of `parts`, counting up from 1 with `serial` where they allow it. */
export function placeholderNumber(parts: Rules[], isInteger: boolean, serial: number): number | undefined {
  const above = boundOf(parts, "exclusiveMinimum") ?? -Infinity;
  const below = boundOf(parts, "exclusiveMaximum") ?? Infinity;
  const low = Math.max(boundOf(parts, "minimum") ?? -Infinity, above);
  const high = Math.min(boundOf(parts, "maximum") ?? Infinity, below);
  const divisors = [...parts.flatMap((part) => part.multipleOf as number ?? []), ...isInteger ? [1] : []];
  const fits = (value: number): boolean =>
    value >= low && value <= high && value > above && value < below &&
    divisors.every((divisor) => Math.abs(value / divisor - Math.round(value / divisor)) < 1e-9);

  const step = divisors.length > 0 ? Math.max(...divisors) : high - low >= 3 ? 1 : (high - low) / 16;
  if (step <= 0) return fits(low) ? low : undefined;
  const start = Math.round(Math.min(Math.max(1, low), high) / step);
  const found: number[] = [];
  for (const direction of [1, -1]) {
    for (let offset = direction > 0 ? 0 : 1; offset < 1000 + serial && found.length <= serial; offset++) {
      const exact = (start + direction * offset) * step + 0;
      const value = Number.isInteger(exact) ? exact : Number(exact.toPrecision(15));
      if (fits(value)) found.push(value);
    }
  }
  return found[serial % found.length];
}
