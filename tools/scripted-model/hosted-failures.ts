// Failures of the hosted service, in the shapes that Codex parses. The shapes come from Codex's source and from public
// reports; none was captured from the service.
import type { JsonObject } from "../../src/base/json.ts";
import type { Reply } from "./reply.ts";

function refusal(status: number, error: JsonObject, headers?: Record<string, string>): Reply {
  return { kind: "http", status, error, headers };
}

function workspaceLimit(type: string): Reply {
  return refusal(429, { type: "usage_limit_reached", plan_type: "business" }, {
    "x-codex-rate-limit-reached-type": type,
  });
}

const FAILURES = {
  rateLimit: refusal(429, { code: "rate_limit_exceeded", message: "Too many requests." }),
  planWindow: { kind: "limit", resetsAt: Date.now() + 3_600_000 },
  notInPlan: refusal(429, { type: "usage_not_included" }),
  noCredits: workspaceLimit("workspace_member_credits_depleted"),
  ownerHasNoCredits: workspaceLimit("workspace_owner_credits_depleted"),
  spendCap: workspaceLimit("workspace_owner_usage_limit_reached"),
  memberSpendCap: workspaceLimit("workspace_member_usage_limit_reached"),
  noQuota: refusal(429, { type: "insufficient_quota", code: "insufficient_quota" }),
  unknown: { kind: "http", status: 400, body: { detail: "A refusal that nobody has a rule for." } },
  overloaded: { kind: "failed", code: "server_is_overloaded", message: "Too busy." },
  foreignReasoning: refusal(400, { code: "invalid_encrypted_content", message: "It could not be verified." }),
  schemaRefused: refusal(400, { code: "invalid_json_schema", message: "The schema is not accepted." }),
  contentFilter: { kind: "incomplete", reason: "content_filter" },
  outputLimit: { kind: "incomplete", reason: "max_output_tokens", text: "The first half of" },
  tooLargeForLimit: {
    kind: "failed",
    code: "rate_limit_exceeded",
    message: "Request too large on tokens per min (TPM): Limit 30000, Requested 90000.",
  },
  policy: { kind: "failed", code: "cyber_policy", message: "This was flagged." },
} satisfies Record<string, Reply>;

/** Each failure as a reply. */
export const HOSTED_FAILURES: Record<keyof typeof FAILURES, Reply> = FAILURES;
