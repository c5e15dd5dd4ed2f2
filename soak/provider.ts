import { EventEmitter } from "node:events";
import { CUT_OFF } from "../src/backends/prompts.ts";
import type { ClaudeReply, ClaudeRequest } from "../tools/scripted-claude.ts";
import type { ModelRequest, Reply } from "../tools/scripted-model.ts";
import { HOSTED_FAILURES } from "../tools/scripted-model/hosted-failures.ts";
import type { Dice } from "./dice.ts";
import type { Tally } from "./tally.ts";

/** Fewer than the retries that an agent gets, so every agent must succeed in the end. */
const MAX_FAILURES_OF_AN_AGENT = 2;

/** More than any model's context takes, so that Codex compacts. */
const FULL_CONTEXT_TOKENS = 900_000;

/** Those that either vendor has. */
const FAILURES: [string, () => Reply & ClaudeReply][] = [
  ["429s", () => ({ kind: "http", status: 429 })],
  ["500s", () => ({ kind: "http", status: 500 })],
  ["dropped streams", () => ({ kind: "drop" })],
  ["usage limits", () => ({ kind: "limit", resetsAt: Date.now() })],
];

const HOSTED: [string, () => Reply][] = [
  ["overloads", () => HOSTED_FAILURES.overloaded],
  ["429s", () => ({ ...HOSTED_FAILURES.rateLimit, headers: { "retry-after": "1" } })],
];

/** What the model has seen of one agent. */
export interface AgentLog {
  requestTimes: number[];
  /** No two are alike, so an agent that ran again shows in the result. */
  answers: string[];
  /** The points of its conversation that the model has responded to. */
  points: Set<string>;
  failures: number;
}

/** The agent's newest prompt, and the outputs of the tool calls since. */
interface Point {
  prompt: string;
  outputs: string[];
  hasSchema: boolean;
}

/** The models of a round. They emit a workflow's name for each request of that workflow's agents. */
export class Provider extends EventEmitter {
  readonly agents: Map<string, AgentLog> = new Map();

  constructor(private readonly dice: Dice, private readonly tally: Tally) {
    super();
  }

  /** Codex's model. */
  reply({ body: { input }, schema }: ModelRequest): Reply {
    const texts = input.map(({ role, content }) => role === "user" && content?.[0]?.text || "");
    const at = Math.max(0, texts.findLastIndex((text) => text.startsWith("soak ")));
    if (input.at(-1)!.type === "compaction_trigger") {
      this.tally.did("compactions");
      // It costs nothing here, so that the journal counts only an agent's own responses.
      const usage = { input_tokens: 0, output_tokens: 0 };
      return { kind: "items", items: [{ type: "compaction", encrypted_content: "So far." }], usage };
    }
    const outputs = input.slice(at).flatMap(({ type, output }) =>
      type?.endsWith("_call_output") ? JSON.stringify(output) : []
    );
    // A compaction, and the account that stands for one, tell of a call with no output of its own.
    const isCompacted = input.slice(at).some(({ type }, index) =>
      type === "compaction" || texts[at + index]!.includes("You called")
    );
    const point = {
      prompt: texts[at] ?? "",
      outputs: isCompacted ? ["compacted", ...outputs] : outputs,
      hasSchema: Boolean(schema),
    };
    const reply = this.#replyAt(point, [...FAILURES, ...HOSTED]);
    return reply.kind === "run" && / long\b/.test(point.prompt)
      ? { ...reply, inputTokens: FULL_CONTEXT_TOKENS }
      : reply;
  }

  /** Claude Code's model. */
  replyAsClaude({ prompt, body: { messages } }: ClaudeRequest): ClaudeReply {
    const blocks = messages.flatMap(({ content }) => Array.isArray(content) ? content : []);
    const outputs = blocks.flatMap(({ type, content }) => type === "tool_result" ? JSON.stringify(content) : []);
    this.tally.did("requests to Claude");
    const reply = this.#replyAt({ prompt, outputs, hasSchema: false }, FAILURES);
    // Claude reports the cost of a response that was cut off, which must be asked for again.
    if (reply.kind === "drop") this.agents.get(prompt.split(" ")[1]!)!.points.add(crypto.randomUUID());
    return reply as ClaudeReply;
  }

  /** Answers a prompt of `workflow.js.txt`, unless the dice say that it fails. */
  #replyAt({ prompt, outputs, hasSchema }: Point, failures: [string, () => Reply][]): Reply {
    const [, label, workflow, kind] = /^soak ((\w+)\.\S+) (\w+)/.exec(prompt) ?? [];
    if (!label) return { kind: "say", text: "Noted." };
    const log = this.agents.get(label) ?? { requestTimes: [], answers: [], points: new Set(), failures: 0 };
    this.agents.set(label, log);
    const dice = this.dice.fork(`${label}/${log.requestTimes.push(Date.now())}`);
    this.emit(workflow!);

    if (log.failures < MAX_FAILURES_OF_AN_AGENT && dice.oneIn(5)) {
      const [name, failure] = dice.pick(failures);
      log.failures++;
      this.tally.did(name);
      return failure();
    }
    const cutOffCount = outputs.filter((output) => output.includes(CUT_OFF)).length;
    const hasResult = outputs.length > cutOffCount;
    log.points.add(hasResult ? "answer" : `call ${cutOffCount}`);
    // As a model would, it looks before it repeats a call that was cut off.
    const append = (file: string): string =>
      `${cutOffCount ? `[ -s ${file} ] || ` : ""}echo ${label} >>${file}; sleep 0.05`;
    const look = "sleep 0.05; cat notes.txt";
    const command =
      { tool: look, long: look, claude: look, writer: append("work.txt"), builder: append(`${label}.built`) }[kind!];
    if (command && !hasResult) {
      this.tally.did("tool calls");
      return { kind: "run", command };
    }
    const answer = `${label}=${log.answers.length + 1}`;
    log.answers.push(answer);
    return { kind: "say", text: hasSchema ? JSON.stringify({ answer }) : answer };
  }
}
