import { holdsPrivateKey } from "../../base/secret-files.ts";
import type { Attributes } from "../../git/repository.ts";
import type { DroppedFile, DropRule } from "../../script/globals.ts";
import { isBinary } from "./working-file.ts";

// Scripts receive the evidence as it is read, so its types live with theirs.
export type {
  ChangeEvidence,
  DiffKind,
  DroppedFile,
  DropRule,
  FileChange,
  FileDiff,
  Hunk,
} from "../../script/globals.ts";

/** `default` lists generated files, vendored files and lockfiles without reading them; `all` reads them. */
export type EvidenceScope = "default" | "all";

/** The `evidence` block of `--validate`. */
export type EvidenceSummary = {
  gated: boolean;
  allowedFileRefs: number;
  allowedEvidenceRefs: string[];
  reason?: string;
  dropped: DroppedFile[];
};

/** The git attributes that bear on whether and how a file is read. */
export const EVIDENCE_ATTRIBUTES = ["linguist-generated", "linguist-vendored", "diff"];

const LOCKFILE = new RegExp(
  "(\\.(lock|lockb|lockfile)|(^|/)(package-lock\\.json|npm-shrinkwrap\\.json|pnpm-lock\\.yaml|packages\\.lock\\.json|" +
    "go\\.sum|go\\.work\\.sum|Package\\.resolved|\\.terraform\\.lock\\.hcl))$",
);
// `vendor` deeper down is as often a part of the product, unless Go's `vendor/<host>/` layout follows.
const VENDORED = /^(vendor|third_party)\/|(^|\/)(node_modules|bower_components|site-packages|vendor\/\w+(\.\w+)+)\//;
// No rule goes by a folder such as `build` or `dist`: output that git does not ignore may well be source.
const GENERATED =
  /(\.min\.(js|css)|\.([cm]?js|css|d\.ts)\.map|\.pb\.(go|cc|h)|_pb2(_grpc)?\.pyi?|\.(g|freezed)\.dart)$/;
const GENERATED_HEADER = /^(.*\n){0,4}[ \t]*(\/\/|\/?\*+|#|--|<!--)[ \t]*(Code generated .* DO NOT EDIT|@generated\b)/;

/** What an attribute says, or `otherwise` when it says nothing. */
function flag(value: string | undefined, otherwise: boolean): boolean {
  return value === undefined ? otherwise : value !== "unset" && value !== "false";
}

/** The rule that drops a file because nobody on the project wrote it, going by its path from the top level. */
export function ruleByPath(path: string, scope: EvidenceScope, attributes: Attributes = {}): DropRule | undefined {
  if (scope === "all") return undefined;
  if (flag(attributes["linguist-vendored"], VENDORED.test(path))) return "vendored";
  if (LOCKFILE.test(path)) return flag(attributes["linguist-generated"], true) ? "lockfile" : undefined;
  return flag(attributes["linguist-generated"], GENERATED.test(path)) ? "generated" : undefined;
}

/** The rule that drops a file for what its first part holds. */
export function ruleByContent(start: string, scope: EvidenceScope, attributes: Attributes = {}): DropRule | undefined {
  if (isBinary(start)) return "binary";
  if (holdsPrivateKey(start)) return "secret";
  if (scope === "all") return undefined;
  const isMarked = GENERATED_HEADER.test(start.slice(0, 1000).replaceAll("\r", "").replace(/^\ufeff/, ""));
  return flag(attributes["linguist-generated"], isMarked) ? "generated" : undefined;
}
