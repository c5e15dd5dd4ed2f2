import assert from "node:assert/strict";
import { result } from "./harness.ts";

/** Runs `probe` in the sandbox and here, where the standard objects are the real ones. */
async function agrees(probe: () => unknown) {
  assert.deepEqual(await result(`return (${probe})()`), JSON.parse(JSON.stringify(probe())));
}

Deno.test("URL and URLSearchParams behave as the standard ones", () =>
  agrees(() => {
    const url = new URL("../é b?x=1&y=a+b#top", "https://user@Example.com:443/a/b/");
    const before = [url.href, url.origin, url.pathname, url.searchParams.get("y"), url.searchParams.get("z")];
    url.searchParams.append("x", "&");
    url.port = "8080";
    const appended = url.href;
    url.search = "k=v";
    const params = new URLSearchParams({ b: "1", a: "2" });
    params.append("b", "3");
    params.set("c", "é");
    params.sort();
    const sorted = [String(params), params.size, params.getAll("b"), params.has("b", "4"), [...params.keys()]];
    params.set("b", "5");
    params.delete("a");
    return [before, appended, url, [...url.searchParams], sorted, [...new URLSearchParams(params)], URL.canParse("x")];
  }));

Deno.test("encoders behave as the standard ones", () =>
  agrees(() => {
    const bytes = new TextEncoder().encode("aé😀\ud800");
    const stream = new TextDecoder();
    return [
      [...bytes],
      new TextDecoder().decode(bytes.subarray(1, 5)),
      [stream.decode(bytes.subarray(0, 4), { stream: true }), stream.decode(bytes.subarray(4))],
      new TextEncoder().encodeInto("aé😀", new Uint8Array(5)),
      [btoa("a\xff"), atob("Yf8=")],
    ];
  }));

Deno.test("structuredClone behaves as the standard one", () =>
  agrees(() => {
    const shared = { n: 1 };
    const value = { a: [shared, shared], map: new Map([[1, shared]]), date: new Date(5), re: /a/g, self: {} };
    value.self = value;
    const copy = structuredClone(value);
    return [
      [copy.a[0] === copy.a[1], copy.a[0] !== shared, copy.map.get(1) === copy.a[0], copy.self === copy],
      [copy.a, copy.date.getTime(), String(copy.re), [...structuredClone(new Uint8Array([1, 2]))]],
      String(structuredClone(new RangeError("r"))),
    ];
  }));

Deno.test("bad input throws the standard errors", () =>
  agrees(() =>
    [
      () => new URL("nope"),
      () => atob("*"),
      () => structuredClone({ f() {} }),
      () => new TextDecoder("utf-8", { fatal: true }).decode(new Uint8Array([255])),
      () => new Intl.NumberFormat("not a locale"),
    ].map((attempt) => {
      try {
        return attempt();
      } catch (error) {
        return (error as Error).name;
      }
    })
  ));

Deno.test("locale methods and Intl work", () =>
  agrees(() => [
    ["b10", "B2", "é", "a"].sort((a, b) => a.localeCompare(b, "en", { numeric: true })),
    ["z", "ä"].sort(new Intl.Collator("sv").compare),
    [1234.5, NaN, 10n ** 21n].map((n) => n.toLocaleString("de-DE")),
    new Date(0).toLocaleDateString("en-US", { dateStyle: "long", timeZone: "America/New_York" }),
    new Intl.ListFormat("en").format(["a", "b", "c"]),
    new Intl.RelativeTimeFormat("en").format(-1, "day"),
    [...new Intl.Segmenter("en").segment("a👍🏽")].map((part) => part.segment),
  ]));
