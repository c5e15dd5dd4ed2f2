// Finds tests that fail only sometimes, and explains each one.
//   --args '{"command":"npm test","runs":5}' --agent-file-write workspace   (test runners write caches)
export const meta = {
  name: "flaky-tests",
  description: "Run the tests several times, and diagnose each test that fails only sometimes",
  whenToUse: "A suite that goes red and green with no change to the code",
  phases: [
    { title: "Repeat", detail: "run the suite several times, one after another" },
    { title: "Diagnose", detail: "one agent for each flaky test" },
  ],
};

const command = args?.command ?? "npm test";
const runs = args?.runs ?? 5;

const FAILED_TESTS = {
  type: "array",
  items: { type: "string" },
  description: "Names exactly as the runner prints them",
};
const DIAGNOSIS = {
  type: "object",
  properties: {
    file: { type: "string" },
    cause: { enum: ["timing", "test order", "shared state", "randomness", "external service", "unknown"] },
    evidence: { type: "string" },
    proposedFix: { type: "string" },
  },
  required: ["file", "cause", "evidence", "proposedFix"],
};

phase("Repeat");
// One at a time: suites that run side by side fight over ports and files, which would pass for flakiness.
const results = [];
for (let run = 1; run <= runs; run++) results.push(await exec(command, { label: `run:${run}` }));

// Only a red run costs an agent, which reads the names from its output.
const lists = await parallel(
  results.map(({ ok, timedOut, stdout, stderr }) => () =>
    ok ? [] : timedOut ? null : agent(`List the tests that failed in this output.\n\n${stdout}${stderr}`, {
      schema: FAILED_TESTS,
      effort: "low",
    })
  ),
);
const reports = lists.filter((list, index) => list && (results[index].ok || list.length > 0));
if (reports.length < 2) throw new Error(`Only ${reports.length} of ${runs} runs finished; nothing can be compared.`);

const failures = new Map();
for (const test of reports.flatMap((list) => [...new Set(list)])) failures.set(test, (failures.get(test) ?? 0) + 1);
const tests = [...failures.keys()];
const flaky = tests.filter((test) => failures.get(test) < reports.length);

phase("Diagnose");
const diagnoses = await parallel(flaky.map((test) => () =>
  agent(
    `The test "${test}" failed in ${failures.get(test)} of ${reports.length} runs of \`${command}\` on unchanged ` +
      "code. Read it and the code under it, and find what differs between runs. Quote the lines. Edit nothing.",
    { schema: DIAGNOSIS, label: `diagnose:${test}` },
  )
));

return {
  runsFinished: reports.length,
  flaky: flaky.map((test, index) => ({ test, failures: failures.get(test), diagnosis: diagnoses[index] })),
  alwaysFailing: tests.filter((test) => !flaky.includes(test)),
};
