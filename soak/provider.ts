import { EventEmitter } from "node:events";
import type { ModelRequest, Reply } from "../tools/scripted-model.ts";
import type { Dice } from "./dice.ts";
import type { Tally } from "./tally.ts";

/** Fewer than the retries that an agent gets, so every agent must succeed in the end. */
const MAX_FAILURES_OF_AN_AGENT = 2;

const FAILURES: [string, Reply][] = [
  ["429s", { kind: "http", status: 429 }],
  ["500s", { kind: "http", status: 500 }],
  ["dropped streams", { kind: "drop" }],
];

/** What the model has seen of one agent. */
export interface AgentLog {
  requestTimes: number[];
  /** No two are alike, so an agent that ran again shows in the result. */
  answers: string[];
  failures: number;
}

/** The model of a round. It emits a workflow's name for each request of that workflow's agents. */
export class Provider extends EventEmitter {
  readonly agents: Map<string, AgentLog> = new Map();

  constructor(private readonly dice: Dice, private readonly tally: Tally) {
    super();
  }

  /** Answers a prompt of `workflow.js.txt`, unless the dice say that it fails. */
  reply({ body: { input }, schema }: ModelRequest): Reply {
    // On a thread, the newest prompt is the one to answer.
    const texts = input.map(({ role, content }) => role === "user" && content?.[0]?.text || "");
    const at = texts.findLastIndex((text) => text.startsWith("soak "));
    const [prompt = "", outputs] = [texts[at], input.slice(at).filter(({ type }) => type?.endsWith("_call_output"))];
    const [, label, workflow, kind] = /^soak ((\w+)\.\S+) (\w+)/.exec(prompt) ?? [];
    if (!label) return { kind: "say", text: "Noted." };
    const log = this.agents.get(label) ?? { requestTimes: [], answers: [], failures: 0 };
    this.agents.set(label, log);
    const dice = this.dice.fork(`${label}/${log.requestTimes.push(Date.now())}`);
    this.emit(workflow!);

    if (log.failures < MAX_FAILURES_OF_AN_AGENT && dice.oneIn(5)) {
      const [name, failure] = dice.pick(FAILURES);
      log.failures++;
      this.tally.did(name);
      return failure;
    }
    const commands: Record<string, string> = {
      tool: "sleep 0.05; cat notes.txt",
      writer: `echo ${label} >work.txt`,
      builder: `touch ${label}.built`,
    };
    if (!outputs.length && kind! in commands) {
      this.tally.did("tool calls");
      return { kind: "run", command: commands[kind!]! };
    }
    const answer = `${label}=${log.answers.length + 1}`;
    log.answers.push(answer);
    return { kind: "say", text: schema ? JSON.stringify({ answer }) : answer };
  }
}
