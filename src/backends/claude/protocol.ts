// What Claude Code writes with `--output-format stream-json`, as far as we read it.
import type { Json, JsonObject } from "../../base/json.ts";

/** The name of the MCP server that we are to it. */
export const SERVER_NAME = "host";

/** Its tool for an answer that has a schema. */
export const OUTPUT_TOOL = "StructuredOutput";

/** Its tool for searching the web. The provider does the searching. */
export const SEARCH_TOOL = "WebSearch";

/** The reply to `initialize`, which costs no request. Of `account`, these fields name a source and hold no secret. */
export interface Greeting {
  claude_code_version?: string;
  models?: { value: string; resolvedModel?: string; supportedEffortLevels?: string[] }[];
  account?: { apiProvider?: string; apiKeySource?: string; tokenSource?: string; subscriptionType?: string };
}

/** The tokens of one response. `input_tokens` leaves out those of the cache. */
export interface ResponseUsage {
  input_tokens?: number | null;
  cache_read_input_tokens?: number | null;
  cache_creation_input_tokens?: number | null;
  output_tokens?: number | null;
  output_tokens_details?: { thinking_tokens?: number } | null;
}

/** The tokens of one model since the process began, with those of searches and summaries. */
export interface ModelUsage {
  inputTokens: number;
  cacheReadInputTokens: number;
  cacheCreationInputTokens: number;
  outputTokens: number;
  thinkingTokens?: number;
}

/** Where a subscription stands. Times are in epoch seconds, and 1 is a full window. */
export interface LimitInfo {
  resetsAt?: number;
  unifiedWindows?: Record<string, { utilization?: number; resetsAt?: number }>;
}

/** The end of a turn. A failure of the API has `is_error`, whatever its `subtype`. */
export interface TurnResult {
  type: "result";
  is_error: boolean;
  result?: string;
  errors?: string[];
  stop_reason?: string | null;
  terminal_reason?: string;
  api_error?: string;
  api_error_status?: number | null;
  modelUsage?: Record<string, ModelUsage>;
}

/** The start of a turn. */
export interface TurnStart {
  type: "system";
  subtype: "init";
  model: string;
  tools: string[];
}

/** One event of the Messages API's stream. */
export interface StreamEvent {
  type: string;
  message?: { usage?: ResponseUsage };
  delta?: { stop_reason?: string | null };
  usage?: ResponseUsage;
}

/** A line that tells of the conversation. */
export type ClaudeEvent =
  | TurnStart
  | TurnResult
  | { type: "system"; subtype: "status"; status: string | null }
  | { type: "system"; subtype: "api_retry"; error: string; error_status: number | null; retry_delay_ms: number }
  | { type: "system"; subtype: "permission_denied"; tool_name: string }
  | { type: "system"; subtype: "compact_boundary" }
  | { type: "stream_event"; event: StreamEvent }
  | { type: "rate_limit_event"; rate_limit_info: LimitInfo }
  /** One block of a response; or, from the model `<synthetic>`, Claude Code's words for an `error`. */
  | {
    type: "assistant";
    message: { id: string; model: string; content: JsonObject[]; stop_reason?: string | null };
    error?: string;
  }
  /** Results of tools, or words that Claude Code has for the model. */
  | { type: "user"; message: { content: string | JsonObject[] } };

/** A message of the Model Context Protocol. */
export interface McpMessage {
  id?: number | string;
  method?: string;
  params?: { protocolVersion?: string; name?: string; arguments?: Json; _meta?: Record<string, Json> };
}

/** A line that asks us something, or answers us. */
export type ControlLine =
  | { type: "control_request"; request_id: string; request: { subtype: string; message?: McpMessage } }
  | { type: "control_response"; response: { request_id: string; response?: Greeting; error?: string } };
