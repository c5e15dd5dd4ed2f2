import fc from "fast-check";

// Each expression reads `v` and gives a promise of a string. Every call has a label of its own, which is no part of its
// identity; `seen` makes later prompts depend on the order in which earlier results arrived.
const PRELUDE = `
export const meta = { name: "random", description: "A generated script", dialect: DIALECT };
const seen = [];
let calls = 0, timers = 0;
const name = () => (args?.name ?? "call") + "." + ++calls;
const short = (value) => hash(value ?? null).slice(-6);
async function ask(prompt, options) {
  const answer = await agent(prompt, { label: name(), ...options }).catch((error) => error.code);
  seen.push(answer);
  return String(answer);
}
const wait = () => new Promise((resolve) => setTimeout(resolve, (args?.id ?? 0) * 1e6 + ++timers));
const nest = (script, v) => workflow({ script }, { name: name(), id: calls, v }).catch((error) => error.code);
`;

function script(dialect: string, steps: string[]) {
  return `${PRELUDE.replace("DIALECT", JSON.stringify(dialect))}
let v = args?.v ?? "start";
${steps.map((step) => `v = await ${step};`).join("\n")}
return { v, seen };`;
}

const { expression } = fc.letrec<{ leaf: string; expression: string }>((tie) => {
  const inner = tie("expression");
  const several = fc.array(inner, { minLength: 1, maxLength: 3 });
  return {
    leaf: fc.constantFrom(
      `ask("same")`,
      `ask("same", { key: "key" + calls })`,
      `ask("from " + short(v))`,
      `ask("after " + short(seen))`,
      `ask("spent " + budget.spent())`,
      `ask("fail " + short(v))`,
      `ask("write " + short(v))`,
      `ask("write", { key: "writer" + calls })`,
      `ask("on " + short(v), { thread: "t" + calls % 2 })`,
      `wait().then(() => String(seen.push("woke")))`,
    ),
    expression: fc.oneof(
      { maxDepth: 3, depthSize: "large" },
      tie("leaf"),
      several.map((items) => `parallel([${items.map((item) => `() => ${item}`)}]).then(short)`),
      several.map((stages) => `pipeline([v, "b", "b"], ${stages.map((stage) => `(v) => ${stage}`)}).then(short)`),
      inner.map((body) => `(async (v) => { for (let i = 0; i < 2; i++) v = await ${body}; return v })(v)`),
      inner.map((racer) => `Promise.race([${racer}, wait().then(() => "late")])`),
      inner.map((body) => `(args ? ${body} : nest(${JSON.stringify(script("ultracode", [body]))}, v))`),
      fc.tuple(inner, inner).map(([unawaited, rest]) => `(${unawaited}, ${rest})`),
    ),
  };
});

// Only before all else, since no test decides when a real workspace answers.
const opening = fc.constantFrom(`"start"`, `workspaceContext({ query: 1 }).catch((error) => error.code)`);

export const randomScript = fc.tuple(fc.constantFrom("portable", "ultracode"), opening, expression, expression)
  .map(([dialect, ...steps]) => script(dialect, steps));
