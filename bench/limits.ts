// Runs against a provider's limits, and what they are billed. The limiters and the cache are simulated.
import { claim, lenses, manyFiles, reviewWorld } from "../tests/builtins/reviewer.ts";
import { ACCEPT, createWorld, ultracode, type World } from "../tests/support/world.ts";
import type { Reply } from "../tools/scripted-model.ts";
import { PromptCache } from "../tools/scripted-model/cache.ts";
import { HOSTED_FAILURES } from "../tools/scripted-model/hosted-failures.ts";
import { atOnce, bucket, everyNth, type Limiter } from "../tools/scripted-model/limiters.ts";
import { ratio, type Row, timed } from "./measure.ts";
import { cli } from "./programs.ts";

const LATENCY_MS = 1000;
const REFUSAL = HOSTED_FAILURES.rateLimit;
const WITH_RETRY_AFTER = { ...REFUSAL, headers: { "retry-after": "1" } };

function play(world: World, body: string): Promise<string> {
  return cli(world, "run", ACCEPT, "--execution", "attached", "--script", ultracode(body));
}

async function* against(
  name: string,
  limiter: Limiter,
  { agents, idealMs, target = 1.2, refusal = REFUSAL }: {
    agents: number;
    idealMs: number;
    target?: number;
    refusal?: Reply;
  },
): AsyncIterable<Row> {
  await using world = await createWorld({
    latency: () => LATENCY_MS,
    script: () => limiter(Date.now(), LATENCY_MS, 1) ? undefined : refusal,
  });
  const body = `return (await Promise.all(Array.from({ length: ${agents} }, (_, i) => agent("item " + i)))).length`;
  yield ratio(`${name}, ${agents} agents, against the ideal`, await timed(() => play(world, body)), idealMs, target);
  const { length } = world.model.requests;
  const detail = `${length - agents} of ${length}`;
  yield { name: `${name}: requests refused`, detail, value: 100 * (1 - agents / length), target: 25, unit: "%" };
}

async function billOfLongAgent(limiter: Limiter): Promise<number> {
  const cache = new PromptCache();
  await using world = await createWorld({
    script({ body, outputs }): Reply {
      if (!limiter(Date.now(), 0, 1)) return REFUSAL;
      cache.take(body);
      return outputs.length < 12
        ? { kind: "run", command: `seq ${outputs.length} 900` }
        : { kind: "say", text: "Done." };
    },
  });
  await play(world, `return agent("Work.")`);
  return cache.bill;
}

/** Each finder reads three files for each lens. One lens alone shows what each would cost in a thread of its own. */
async function billOfFinders(lensCount: number): Promise<number> {
  const cache = new PromptCache();
  await using world = await reviewWorld();
  const files = manyFiles(50, 2000);
  const paths = Object.keys(files);
  world.change(files);
  let serial = 0;
  world.answers = {
    scope: () => lenses(lensCount),
    find(_, { body }): object {
      cache.take(body);
      const reads = body.input.slice(body.input.findLastIndex(({ role }) => role === "user")).filter(({ output }) =>
        output
      );
      const path = paths[serial++ % paths.length]!;
      return reads.length < 3
        ? { kind: "run", command: `cat ${path}` }
        : { candidates: [claim(path, 1, `Defect ${serial}`)] };
    },
  };
  const { stats } = (await world.review({ level: "high" })).json;
  if (stats.finders !== lensCount) throw new Error(`Not the review meant: ${JSON.stringify(stats)}`);
  return cache.bill;
}

function billed(name: string, bill: number, baseline: number, target: number): Row {
  return {
    name,
    detail: `${Math.round(bill)} tokens against ${Math.round(baseline)}`,
    value: bill / baseline,
    target,
    unit: "x",
  };
}

/** See the top of the file. */
export async function* suite(): AsyncIterable<Row> {
  yield* against("At most 5 requests at once", atOnce(() => 5), { agents: 100, idealMs: 20_000 });
  yield* against("4 requests a second", bucket(4, 1000), { agents: 84, idealMs: 20_000 });
  yield* against("The same with Retry-After", bucket(4, 1000), {
    agents: 84,
    idealMs: 20_000,
    refusal: WITH_RETRY_AFTER,
  });
  yield* against("Every ninth request gets a 429", everyNth(9), { agents: 160, idealMs: 10_000, target: 2 });
  yield billed(
    "Input billed for a 12-step agent when every fourth request gets a 429, against none (simulated cache)",
    await billOfLongAgent(everyNth(4)),
    await billOfLongAgent(() => true),
    1.05,
  );
  yield billed(
    "Input billed for a review's 8 lenses, against a thread for each (simulated cache)",
    await billOfFinders(8),
    8 * await billOfFinders(1),
    0.67,
  );
}
