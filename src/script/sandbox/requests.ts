import { messageOf, WorkflowError } from "../../base/errors.ts";
import { hashJson } from "../../base/hash.ts";
import type { Json } from "../../base/json.ts";
import type { Refusal, Reply, Request } from "../guest/protocol.ts";
import type { HostCall, ScriptHost, StepKind } from "../host.ts";
import { CALL_CHECKS, checkNote } from "./arguments.ts";
import { bounded, type Reports } from "./reports.ts";
import { SERVICES } from "./services.ts";

function refusalOf(error: unknown): Refusal {
  const message = messageOf(error);
  return error instanceof WorkflowError ? { code: error.reason, message } : { name: (error as Error).name, message };
}

/** Goes on with what `check` gives. What `check` throws is the script's fault; what `proceed` throws is not. */
function checked<T>(check: () => T, proceed: (value: T) => Reply | void = (value) => ({ value })): Reply {
  let value: T;
  try {
    value = check();
  } catch (error) {
    return { error: refusalOf(error) };
  }
  return proceed(value) ?? {};
}

/** Returns the function that answers a running script's requests. */
export function requestHandler(host: ScriptHost, reports: Reports): (request: string, values: Json[]) => Reply {
  let lastId = 0;
  const mistakes = new Set<string>();
  const warn = (mistake: string): void => {
    if (mistakes.size < mistakes.add(mistake).size) host.note({ kind: "log", message: `Warning: ${mistake}`, mistake });
  };
  return (name, values) => {
    if (Object.hasOwn(CALL_CHECKS, name)) {
      return checked<HostCall>(() => CALL_CHECKS[name as StepKind](values), (call) => {
        const error = host.call(++lastId, call);
        return error ? { error } : { value: lastId };
      });
    }
    const request = name as Exclude<Request, "returned" | "failed" | StepKind>;
    const [first, second, third] = values;
    switch (request) {
      case "phase":
      case "announcePlan":
      case "announcePhasePlan":
        return checked(() => checkNote(request, first), (note) => host.note(note));
      case "clearTimer":
      case "withdraw":
        host[request](Number(first));
        return {};
      case "log":
        host.note({ kind: "log", message: bounded(String(first)) });
        return {};
      case "warning":
        warn(reports.locate(second, bounded(String(first))));
        return {};
      case "noResult":
        reports.droppedResult().forEach(warn);
        return {};
      case "dropped": {
        const { code, message } = reports.read(third);
        const combinator = first === "parallel" ? first : "pipeline";
        host.note({ kind: "dropped", combinator, index: Number(second), ...code && { code }, message });
        return {};
      }
      case "spent":
        return { value: host.spent() };
      case "hash":
        return checked(() => hashJson(first));
      default:
        if (!Object.hasOwn(SERVICES, request)) throw new Error(`unknown request ${request}`);
        return checked(() => SERVICES[request](values));
    }
  };
}
