import { type BanKind, banMessage } from "../names.ts";
import { define, marks, NativeError, parse, stringify } from "./intrinsics.ts";
import { unmarked } from "./promise-text.ts";
import type { Loadable, Refusal, Reply, Request } from "./protocol.ts";

// The build makes these two the parameters of the bundle. Neither may ever be handed to other code.
declare const sendToHost: (request: Request, json: string) => string;
declare const loadFromHost: (program: Loadable) => (...values: unknown[]) => unknown;

const ERROR_CLASSES: Record<string, ErrorConstructor> = { TypeError, RangeError };

/** The errors that `parallel` and `pipeline` pass on. */
export const overLimitErrors = marks();

/** Makes `error`, which was created where the script made its call, say what `refusal` says. */
export function errorFor({ message, code, overLimit }: Refusal, error: Error = new NativeError()): Error {
  define(error, "message", message);
  if (code) (error as { code?: string }).code = code;
  if (overLimit) overLimitErrors.add(error);
  return error;
}

/** The error for a wrong argument. */
export function invalid(message: string): Error {
  return errorFor({ code: "workflow_input_invalid", message });
}

/** Fails a banned construct that got past the loader. */
export function banned(construct: string, kind: BanKind): never {
  throw errorFor({ code: "workflow_script_nondeterministic", message: banMessage(construct, kind) });
}

/** Sends JSON text to the host, and returns its answer or throws its refusal. */
export function sendJson(request: Request, json: string): unknown {
  const { value, error }: Reply = parse(sendToHost(request, unmarked(json)));
  if (!error) return value;
  if (error.name === "InvalidCharacterError") throw new DOMException(error.message, error.name);
  throw errorFor(error, new (ERROR_CLASSES[error.name!] ?? NativeError)());
}

/** Like `sendJson`, with the request's arguments as values. */
export function ask<T>(request: Request, ...values: unknown[]): T {
  let json = "";
  try {
    // One at a time, so that a `toJSON` on `Array.prototype` cannot change the shape of the message.
    for (let index = 0; index < values.length; index++) json += (index ? "," : "") + (stringify(values[index]) ?? null);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw invalid(`${request}() takes only values that JSON can carry: ${error.message}.`);
  }
  return sendJson(request, `[${json}]`) as T;
}

/** Evaluates the script, which gives a function from the probes to its body. */
export function loadBody(probes: object): () => Promise<unknown> {
  return loadFromHost("script")(probes) as () => Promise<unknown>;
}

/** Evaluates the bundle of `extras/`. */
export function loadExtras(): unknown {
  return loadFromHost("extras")(sendToHost);
}
