const REASONS = {
  clock: "a resume runs the script again and must see the same values. Pass the time in through args",
  random: "a resume runs the script again and must see the same values. Vary by index, or pass a seed in args",
  code: "code built from text cannot be checked before the run. Write it as an ordinary function",
  outside: "a script cannot touch the outside world, so that it can be replayed. Have an agent do that work",
  global: "it would reach globals in a way that cannot be checked before the run. Name the global itself",
};

/** Why a construct is banned. */
export type BanKind = keyof typeof REASONS;

/** What a script's author is told about a banned construct, at load or at run time. */
export function banMessage(construct: string, kind: BanKind): string {
  return `${construct} is not allowed in a workflow script: ${REASONS[kind]}.`;
}
