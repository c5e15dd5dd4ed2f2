// Talks to QuickJS's C functions directly. The library's own wrapper catches what a callback throws, and throwing
// through the engine is the one way to stop a script that no `catch` and no promise can intercept.
import { Buffer } from "node:buffer";
import type { JSContextPointer, JSRuntimePointer, JSValueConstPointer, JSValuePointer } from "quickjs-emscripten-core";
import extrasCode from "../../../generated/guest-extras.js" with { type: "text" };
import guestCode from "../../../generated/guest.js" with { type: "text" };
import type { Commands } from "../guest/protocol.ts";
import type { Wasm } from "./wasm.ts";

type Value = JSValuePointer | JSValueConstPointer;

/** More would overflow the host's own stack before QuickJS noticed. */
const STACK_BYTES = 128 * 1024;
const JOBS_AT_ONCE = 64;
const [SEND, LOAD] = [1, 2];

/** Thrown when the engine has no memory for what the host must pass it. */
export class OutOfMemory extends Error {}

/** What the guest threw, with the engine left in order. */
export class GuestError extends Error {}

/** What a realm calls while it runs. What either throws unwinds the engine, which is then unusable. */
export interface RealmHandlers {
  /** Answers a request of the guest with JSON text. */
  receive(request: string, json: string): string;
  /** Called every few thousand steps. */
  poll(): void;
}

/** One QuickJS runtime with the guest in it. Only text goes in or out. */
export class Realm {
  readonly #runtime: JSRuntimePointer;
  readonly #context: JSContextPointer;
  readonly #callbacks: Wasm["module"]["callbacks"];
  readonly #guest: JSValuePointer;

  constructor(readonly wasm: Wasm, scriptCode: string, handlers: RealmHandlers) {
    const { ffi } = wasm;
    const argument = (values: JSValueConstPointer, index: number): string =>
      this.#read(ffi.QTS_ArgvGetJSValueConstPointer(values, index));
    const noModules = (): never => {
      throw new Error("A sandbox has no modules");
    };
    wasm.module.callbacks = this.#callbacks = {
      callFunction: (_asyncify, _context, _this, _count, values, id) => {
        const name = argument(values, 0);
        if (id === SEND) return this.#string(handlers.receive(name, argument(values, 1)));
        return name === "script" ? this.#evaluate(scriptCode, name) : this.#evaluate(extrasCode, "extras");
      },
      shouldInterrupt: () => (handlers.poll(), 0),
      freeHostRef: () => {},
      loadModuleSource: noModules,
      normalizeModule: noModules,
    };
    this.#runtime = this.#allocated(ffi.QTS_NewRuntime());
    ffi.QTS_RuntimeSetMaxStackSize(this.#runtime, STACK_BYTES);
    this.#context = this.#allocated(ffi.QTS_NewContext(this.#runtime, 0 as never));
    const boot = this.#checked(this.#evaluate(guestCode, "guest"));
    this.#guest = this.#call(
      boot,
      [SEND, LOAD].map((id) => ffi.QTS_NewFunction(this.#context, "", 2, false, id as never)),
    );
    this.#free(boot);
    ffi.QTS_RuntimeEnableInterruptHandler(this.#runtime);
  }

  /** Has the guest carry out a command, and returns its answer. */
  send(command: keyof Commands, json: string): string {
    this.wasm.module.callbacks = this.#callbacks;
    const answer = this.#call(this.#guest, [this.#string(command), this.#string(json)]);
    const text = this.#read(answer);
    this.#free(answer);
    return text;
  }

  /** Runs some promise jobs. False when none was left. */
  runJobs(): boolean {
    const { ffi, module } = this.wasm;
    if (!ffi.QTS_IsJobPending(this.#runtime)) return false;
    const lastContext = this.#allocated(module._malloc(4));
    const outcome = this.#allocated(ffi.QTS_ExecutePendingJob(this.#runtime, JOBS_AT_ONCE, lastContext as never));
    module._free(lastContext);
    // The outcome is a count, or else what a job threw.
    const text = this.#read(outcome);
    this.#free(outcome);
    if (!/^\d+$/.test(text)) throw new GuestError(text);
    return true;
  }

  /** Frees the runtime. */
  dispose(): void {
    this.wasm.module.callbacks = this.#callbacks;
    this.#free(this.#guest);
    this.wasm.ffi.QTS_FreeContext(this.#context);
    try {
      this.wasm.ffi.QTS_FreeRuntime(this.#runtime);
    } catch (error) {
      // QuickJS aborts here if it has leaked an object, which harms no other runtime.
      if (!(error instanceof WebAssembly.RuntimeError)) throw error;
    }
  }

  #allocated<Pointer extends number>(pointer: Pointer): Pointer {
    if (pointer === 0) throw new OutOfMemory();
    return pointer;
  }

  #free(value: JSValuePointer): void {
    this.wasm.ffi.QTS_FreeValuePointer(this.#context, value);
  }

  /** Lends `use` the text as a C string. */
  #withText(text: string, use: (pointer: never, length: number) => JSValuePointer): JSValuePointer {
    const { module, heap } = this.wasm;
    const length = Buffer.byteLength(text);
    const pointer = this.#allocated(module._malloc(length + 1));
    heap.bytes.write(text, pointer, length);
    heap.bytes[pointer + length] = 0;
    const value = use(pointer as never, length);
    module._free(pointer);
    return this.#allocated(value);
  }

  #string(text: string): JSValuePointer {
    return this.#withText(text, (pointer) => this.wasm.ffi.QTS_NewString(this.#context, pointer));
  }

  #evaluate(code: string, file: string): JSValuePointer {
    const { ffi } = this.wasm;
    return this.#withText(
      code,
      (text, length) => ffi.QTS_Eval(this.#context, text, length, file, 0 as never, 0 as never),
    );
  }

  #read(value: Value): string {
    const { ffi, heap } = this.wasm;
    const pointer = this.#allocated(ffi.QTS_GetString(this.#context, value));
    const text = heap.bytes.toString("utf8", pointer, heap.bytes.indexOf(0, pointer));
    ffi.QTS_FreeCString(this.#context, pointer);
    return text;
  }

  #checked(value: JSValuePointer): JSValuePointer {
    const error = this.wasm.ffi.QTS_ResolveException(this.#context, this.#allocated(value));
    if (!error) return value;
    const message = this.#read(error);
    this.#free(error);
    this.#free(value);
    throw new GuestError(message);
  }

  /** Calls `callee`, and frees `values`. */
  #call(callee: Value, values: JSValuePointer[]): JSValuePointer {
    const { ffi, module, heap } = this.wasm;
    const list = this.#allocated(module._malloc(4 * values.length));
    values.forEach((value, index) => heap.bytes.writeUInt32LE(value, list + 4 * index));
    const result = ffi.QTS_Call(this.#context, callee, ffi.QTS_GetUndefined(), values.length, list as never);
    module._free(list);
    for (const value of values) this.#free(value);
    return this.#checked(result);
  }
}
