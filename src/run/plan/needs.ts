// The grants that a script counts on, against those that its launch has.
import { WorkflowError } from "../../base/errors.ts";
import { shellCommand } from "../../base/text.ts";
import { demandsOf } from "../../engine/agent/caveats.ts";
import { type AgentType, agentTypeFor, routeOf, type TypeFinder } from "../../engine/agent/profile.ts";
import type { Demand, Script } from "../../script/script.ts";
import { flagFor, GRANTED_BY, type Grants, type PowerOption } from "../../settings/grants.ts";
import type { Tier } from "../../settings/types.ts";
import type { Need } from "../request.ts";

const LISTED = 10;

/** A launch, as far as needs go. */
export interface Granting {
  options: Grants;
  types: TypeFinder;
  tiers: Record<string, Tier>;
  /** Whether the user has chosen to go without this. */
  isDeclined(need: string): boolean;
}

/** The option that meets a need. */
export function optionFor(need: string): PowerOption {
  return GRANTED_BY[need.split(":")[0]!]![0];
}

/** What `options` must have in order to meet `need` as well; undefined if they meet it. */
function widened(options: Grants, need: string): string | string[] | undefined {
  const [option, widest] = GRANTED_BY[need.split(":")[0]!]!;
  const [held = [], item] = [options[option], /:(.*)/.exec(need)?.[1]];
  if (held === widest || held === "workspace") return undefined;
  if (!item) return widest;
  const items = Array.isArray(held) ? held : [];
  return items.some((one) => one === item || (one.startsWith("*.") && item.endsWith(one.slice(1))))
    ? undefined
    : [...items, item].sort();
}

/** The options to change, so that all of `needs` are met. */
function grantsFor(needs: Need[], options: Grants): Partial<Grants> {
  const changes: Partial<Grants> = {};
  for (const { need } of needs) {
    const value = widened({ ...options, ...changes }, need);
    if (value) Object.assign(changes, { [optionFor(need)]: value });
  }
  return changes;
}

function allDemands(script: Script, { options, types, tiers }: Granting): Demand[] {
  const typeNamed = (name: string): AgentType | undefined => {
    try {
      return agentTypeFor(name, script, options, types);
    } catch {
      // That is an obstacle, or fails its call.
      return undefined;
    }
  };
  const shaped = (script.dialect === "portable" ? script.agentShapes : []).flatMap((shape) => {
    const names = shape.types.filter((name) => shape.isLiteral || types.has(name, script.path));
    const demands = names.length ? names.flatMap((name) => demandsOf(shape, name, typeNamed(name))) : demandsOf(shape);
    return demands.map((demand) => ({ line: shape.line, column: shape.column, ...demand }));
  });
  const routed = [
    ...script.agentSites.filter(({ provider, mayChooseProvider }) => provider || !mayChooseProvider)
      .map((site) => ({ place: site, subject: "an agent", ...routeOf(site, undefined, tiers) })),
    ...script.agentShapes.flatMap((shape) =>
      shape.types.filter((name) => shape.isLiteral || types.has(name, script.path)).map((name) => {
        const subject = `the agent type ${JSON.stringify(name)}`;
        return { place: shape, subject, ...routeOf({}, typeNamed(name), tiers) };
      })
    ),
  ].flatMap(({ place: { line, column }, subject, provider }) =>
    provider ? { line, column, need: `provider:${provider}`, why: `${subject} runs on ${provider}` } : []
  );
  const all: Demand[] = [...script.demands, ...shaped, ...routed];
  const sure = new Set(all.filter(({ isGuess }) => !isGuess).map(({ need }) => optionFor(need)));
  return all.filter(({ need, isGuess }) => !isGuess || !sure.has(optionFor(need)));
}

/** What a script needs, each reason once, in the order of its text. */
export function needsOf(script: Script, granting: Granting): Need[] {
  const seen = new Set<string>();
  return allDemands(script, granting).sort((a, b) => a.line - b.line || a.column - b.column)
    .filter(({ need, why }) => seen.size < seen.add(need + why).size)
    .map(({ need, why, line, column, isGuess }) => {
      const value = widened(granting.options, need);
      const option = optionFor(need);
      const status = !value ? "granted" : granting.isDeclined(need) ? "declined" : isGuess ? "possible" : "unmet";
      const flag = shellCommand(flagFor(option, value ?? granting.options[option]));
      return { need, status, flag, why, at: `${script.file}:${line}:${column}` };
    });
}

/** One need in words. */
export function describeNeed({ at, why, flag }: Need): string {
  return `${at}: ${why}, which needs ${flag}.`;
}

/** What a run says of the needs that it goes without: once for each flag. */
export function withoutNotices(needs: Need[]): string[] {
  const flags = new Set<string>();
  return needs.filter(({ status, flag }) => /^(declined|possible)$/.test(status) && flags.size < flags.add(flag).size)
    .map(({ flag, why, at }) => `This run goes without ${flag}, though ${why} (${at}).`);
}

/** The refusal of a launch that lacks what its script needs. Each way in adds how to pass `grants` there. */
export class UnmetNeeds extends WorkflowError {
  readonly reasons: string;
  readonly grants: Partial<Grants>;
  /** What declines them instead, unless the script cannot go without. */
  readonly refusals: Partial<Grants> | undefined;

  constructor(name: string, needs: Need[], options: Grants, mayGoWithout = true) {
    const lines = needs.slice(0, LISTED).map((need) => `  ${describeNeed(need)}`);
    if (needs.length > LISTED) lines.push(`  … and ${needs.length - LISTED} more; --validate lists them.`);
    const refusals = Object.fromEntries(needs.map(({ need }) => [optionFor(need), "disabled"]));
    const without = `To run it without, pass ${
      Object.entries(refusals).flatMap(([option, value]) => flagFor(option, value)).join(" ")
    }.`;
    const reasons = [`${name} needs more than it was granted:`, ...lines].join("\n");
    super("workflow_input_invalid", mayGoWithout ? `${reasons}\n${without}` : reasons);
    this.reasons = reasons;
    this.grants = grantsFor(needs, options);
    this.refusals = mayGoWithout ? refusals : undefined;
  }
}
