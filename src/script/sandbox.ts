import type { Sandbox, ScriptHost, ScriptInput } from "./host.ts";
import { type Limits, Machine } from "./sandbox/machine.ts";
import { RunningScript } from "./sandbox/running-script.ts";
import { loadWasm } from "./sandbox/wasm.ts";
import type { Script } from "./script.ts";

/** What a pending call takes. Room is made beforehand, since each growth makes the host collect all its garbage. */
const BYTES_FOR_A_CALL = 3000;

/** Makes the sandbox of one script. Nothing runs until its `start`. */
export type CreateSandbox = (script: Script, input: ScriptInput, host: ScriptHost) => Sandbox;

/**
 * Loads the script engine for one run. Its sandboxes share the limits: when one passes a limit, or a `ScriptHost`
 * method throws, all of them fail with that error. No method of a sandbox throws.
 */
export async function loadSandboxes(
  { maxComputeMs = 30_000, maxMemoryBytes = 512 * 1024 * 1024, interruptions }: Partial<Limits> = {},
  expectedCalls = 0,
): Promise<CreateSandbox> {
  const machine = new Machine(await loadWasm(maxMemoryBytes, expectedCalls * BYTES_FOR_A_CALL), {
    maxComputeMs,
    maxMemoryBytes,
    interruptions,
  });
  return (script, input, host) => new RunningScript(machine, script, input, host);
}
