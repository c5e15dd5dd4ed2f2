// Runs and then replays a fan-out on the stand-in backend, through the library, and prints what that took.
// With "hold", it stops half way instead, prints its run's directory, and waits to be killed.
import process from "node:process";
import { resume, run, standIn } from "../npm/dist/mod.js";

const [count, isHeld] = [Number(process.argv[2]), process.argv[3] === "hold"];
const script = `export const meta = { name: "scale" }
const ask = (_, i) => () => agent("Read src/module" + i + ".ts and say what it does.", { phase: "Read" })
return (await parallel(Array.from({ length: args.count }, ask))).filter(Boolean).length`;

let answered = 0;
const backend = () =>
  standIn((prompt) => isHeld && ++answered > count / 2 ? new Promise(() => {}) : `It does this: ${prompt}`);

async function finish({ events, outcome }) {
  let directory;
  for await (const event of events) {
    directory ??= event.runDirectory;
    if (isHeld && event.event === "workflow.agent.completed" && event.completedAgentCount === count / 2) {
      console.log(directory);
    }
  }
  const { result } = await outcome;
  if (result !== count) throw new Error(JSON.stringify(await outcome));
  return directory;
}

const first = await run({ selector: { script }, args: { count }, maxAgents: count, backend: backend() });
const directories = [await finish(first), await finish(await resume(first.runId, { backend: backend() }))];
const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
console.log(JSON.stringify({ directories, cpuMs: (userCPUTime + systemCPUTime) / 1000, megabytes: maxRSS / 1024 }));
