import { Buffer } from "node:buffer";
import loadEmscriptenModule from "@jitl/quickjs-ng-wasmfile-release-sync/emscripten-module";
import { QuickJSFFI } from "@jitl/quickjs-ng-wasmfile-release-sync/ffi";
import wasmBytes from "@jitl/quickjs-ng-wasmfile-release-sync/wasm" with { type: "bytes" };
import type { EmscriptenModuleLoader, QuickJSEmscriptenModule } from "quickjs-emscripten-core";
import { tuneNode20 } from "../../base/product.ts";

const PAGE_BYTES = 64 * 1024;
const INITIAL_PAGES = 256;
/** Where `struct tm` keeps its distance from UTC. */
const TM_GMTOFF = 36;

let compiled: Promise<WebAssembly.Module> | undefined;

/** A memory that knows when it has refused to grow. QuickJS turns that into an error that a script could catch. */
class Heap extends WebAssembly.Memory {
  isExhausted = false;
  #bytes = Buffer.from(this.buffer);

  override grow(pages: number): number {
    // Emscripten tries again with less, and a success takes this back.
    this.isExhausted = true;
    const previous = super.grow(pages);
    this.isExhausted = false;
    this.#bytes = Buffer.from(this.buffer);
    return previous;
  }

  get bytes(): Buffer {
    return this.#bytes;
  }
}

/** One instance of QuickJS. */
export interface Wasm {
  module: QuickJSEmscriptenModule;
  ffi: QuickJSFFI;
  heap: Heap;
}

/** QuickJS learns the time zone from `localtime`, the one import that calls `getSeconds`. Its name is minified. */
function pinToUtc(imports: WebAssembly.Imports, heap: Heap): void {
  for (const group of Object.values(imports)) {
    for (const [name, value] of Object.entries(group)) {
      if (typeof value !== "function" || !String(value).includes("getSeconds")) continue;
      group[name] = (_time: bigint, tm: number): void => void heap.bytes.writeInt32LE(0, tm + TM_GMTOFF);
    }
  }
}

async function compile(): Promise<WebAssembly.Module> {
  // The V8 of Node 20 starts to optimise the whole interpreter at once, which on a small machine takes more from a
  // short run than it gives back. This leaves it to scripts that really compute.
  await tuneNode20("--wasm-tiering-budget=1000000000");
  return WebAssembly.compile(wasmBytes);
}

/** Instantiates QuickJS, in UTC and with a bounded memory. Pages cost nothing until they are used. */
export async function loadWasm(maxMemoryBytes: number, extraBytes = 0): Promise<Wasm> {
  const maximum = Math.max(INITIAL_PAGES, Math.ceil(maxMemoryBytes / PAGE_BYTES));
  const heap = new Heap({ initial: Math.min(maximum, INITIAL_PAGES + Math.floor(extraBytes / PAGE_BYTES)), maximum });
  const code = await (compiled ??= compile());
  const options = {
    wasmMemory: heap,
    // An abort is also thrown, and reported as the script's failure.
    printErr(): void {},
    instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void): WebAssembly.Exports {
      pinToUtc(imports, heap);
      const instance = new WebAssembly.Instance(code, imports);
      done(instance);
      return instance.exports;
    },
  };
  // The package types this ES module as CommonJS.
  const module = await (loadEmscriptenModule as unknown as EmscriptenModuleLoader<QuickJSEmscriptenModule>)(options);
  return { module, ffi: new QuickJSFFI(module), heap };
}
