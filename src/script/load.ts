import { Buffer } from "node:buffer";
import { sha256 } from "../base/hash.ts";
import { pastedAnswers } from "./lint/commands.ts";
import { AGENT_OPTIONS, ULTRACODE_GLOBALS, WORKFLOW_GLOBALS } from "./names.ts";
import { type Dialect, MAX_SCRIPT_BYTES, type Script } from "./script.ts";
import { Source } from "./source.ts";
import { compile } from "./syntax/compile.ts";
import { agentShapes, promptCallingFor, promptDemands } from "./syntax/demands.ts";
import { Constants } from "./syntax/literals.ts";
import { readMeta } from "./syntax/meta.ts";
import { refuseBanned, refuseMisfits } from "./syntax/refusals.ts";
import { agentCalls, commandsIn, firstWorktree, workflowSites } from "./syntax/sites.ts";
import { nameOf, Tree } from "./syntax/tree.ts";

/** Options for `loadScript`. */
export interface LoadOptions {
  /** What errors call the script. */
  file: string;
  path?: string | null;
  /** Overrides `meta.dialect` and what the script's text suggests. */
  dialect?: Dialect;
  /** Overrides only what the text suggests, so that an edit does not change a run's dialect by accident. */
  earlierDialect?: Dialect;
}

/** Whether every use of `args` reads a field with no guard, and so would throw if it were undefined. */
function assumesArgs(tree: Tree): boolean {
  const uses = tree.uses("args");
  return uses.length > 0 && uses.every((use) => {
    const parent = tree.parent(use);
    const isDestructured = parent?.type === "VariableDeclarator" && parent.id.type === "ObjectPattern";
    return isDestructured || tree.memberOf(use)?.optional === false;
  });
}

function examine(source: Source, options: LoadOptions): Script {
  const tree = new Tree(source);
  const absent = refuseBanned(tree);
  const { meta, dialect: declaredDialect, demands } = readMeta(tree);
  refuseMisfits(tree);

  const constants = new Constants(tree);
  const calls = agentCalls(constants);
  const agentSites = calls.map((call) => call.site);
  const given = calls.flatMap(({ options }) =>
    options.complete ? options.properties.flatMap((one) => nameOf(one) ?? []) : []
  );
  const globals = new Set(WORKFLOW_GLOBALS.filter((name) => tree.freeNames.has(name)));
  const isPortable = meta.description !== undefined && !agentSites.some((site) => site.hasKey) &&
    !ULTRACODE_GLOBALS.some((name) => globals.has(name));
  const dialect = options.dialect ?? declaredDialect ?? options.earlierDialect ??
    (isPortable ? "portable" : "ultracode");
  const hasPrompts = dialect === "portable" && globals.has("agent");
  return {
    file: source.file,
    path: options.path ?? null,
    source: tree.source.text,
    hash: sha256(tree.source.text),
    meta,
    dialect,
    defaultArgs: dialect === "ultracode" || assumesArgs(tree) ? {} : undefined,
    globals,
    agentSites,
    agentShapes: agentShapes(constants, calls),
    demands: [...demands, ...hasPrompts ? promptDemands(tree) : []],
    commits: hasPrompts ? promptCallingFor(tree, "commit") : undefined,
    ignoredOptions: [...new Set(given)].filter((name) => !AGENT_OPTIONS.some((option) => option === name)),
    commands: commandsIn(constants),
    firstWorktree: firstWorktree(constants, calls),
    pastedAnswers: pastedAnswers(tree).map(({ node, message }) => tree.source.locate(node.start, message)),
    workflowSites: workflowSites(constants),
    compiled: compile(tree, absent),
  };
}

/** Parses and checks a script without running it. Throws a `WorkflowError` that names file, line and column. */
export function loadScript(text: string, options: LoadOptions): Script {
  const { file } = options;
  const bytes = Buffer.byteLength(text);
  if (bytes > MAX_SCRIPT_BYTES) {
    const message = `The script has ${bytes} bytes; the limit is ${MAX_SCRIPT_BYTES}. Pass its data in through args.`;
    throw new Source(file, "").error("workflow_input_invalid", 0, message);
  }
  const source = new Source(file, text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n"));
  try {
    return examine(source, options);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw source.error("workflow_input_invalid", 0, "The script nests too deeply. Split its longest expression.");
  }
}
