// The part of the app-server protocol that we use. A test checks it against `codex app-server generate-ts`.
import type { Json, JsonObject } from "../base/json.ts";
import type { ProxyRules } from "../confinement/network.ts";
import type { VariablePolicy } from "../confinement/variables.ts";

/** An entry of the model catalog. */
export interface CatalogModel {
  model: string;
  isDefault: boolean;
  supportedReasoningEfforts: { reasoningEffort: string }[];
}

/** Who is signed in, and whether the chosen provider needs anyone to be. */
export interface AccountStatus {
  account: { type: string; email?: string | null } | null;
  requiresOpenaiAuth: boolean;
}

/** A table of the configuration that can name environment variables to send along. */
export interface VariableReferences {
  env_key?: string | null;
  bearer_token_env_var?: string | null;
  env_http_headers?: Record<string, string> | null;
  env_vars?: (string | { name: string })[] | null;
}

/** The user's effective configuration. The generated types leave most of these keys open. */
export interface CodexConfig {
  model: string | null;
  model_provider: string | null;
  model_providers?: Record<string, VariableReferences & { supports_standalone_web_search?: boolean }>;
  mcp_servers?: Record<
    string,
    VariableReferences & Partial<Record<"enabled_tools" | "disabled_tools", string[] | null>>
  >;
  project_doc_max_bytes?: number | null;
  project_doc_fallback_filenames?: string[] | null;
  shell_environment_policy?: VariablePolicy;
  features?: { network_proxy?: ProxyRules | boolean };
  sqlite_home?: string | null;
  log_dir?: string | null;
}

/** What an administrator's `requirements.toml` demands. */
export interface Requirements {
  allowedPermissionProfiles: Record<string, boolean | undefined> | null;
  allowedSandboxModes: string[] | null;
  allowedWebSearchModes: string[] | null;
  featureRequirements: Record<string, boolean | undefined> | null;
  network: {
    domains: ProxyRules["domains"];
    unixSockets: ProxyRules["domains"];
    dangerouslyAllowAllUnixSockets: boolean | null;
  } | null;
}

/** Token counts of one response, or of a whole thread. */
export interface TokenCounts {
  inputTokens: number;
  cachedInputTokens: number;
  cacheWriteInputTokens?: number;
  outputTokens: number;
  reasoningOutputTokens: number;
}

/** The windows of one of a plan's limits. They reset at a time in epoch seconds. */
export interface RateLimits extends Record<"primary" | "secondary", RateLimitWindow | null> {
  limitId: string | null;
}

interface RateLimitWindow {
  usedPercent: number;
  windowDurationMins: number | null;
  resetsAt: number | null;
}

/** The items of a turn that we read. Items of other types arrive too. */
export type ThreadItem =
  | { type: "userMessage" | "hookPrompt" | "contextCompaction"; id: string }
  | {
    type: "commandExecution";
    id: string;
    command: string;
    cwd: string;
    status: string;
    aggregatedOutput: string | null;
  }
  | { type: "fileChange"; id: string; status: string; changes: { path: string }[] }
  | {
    type: "mcpToolCall";
    id: string;
    server: string;
    tool: string;
    status: string;
    result: { content: unknown[] } | null;
    error: { message: string } | null;
  }
  | { type: "webSearch"; id: string; query: string }
  | { type: "dynamicToolCall"; id: string; tool: string; arguments: unknown };

/** Why a turn failed. `codexErrorInfo` is a name, or an object with one such key that may hold an HTTP status. */
export interface TurnError {
  message: string;
  codexErrorInfo: string | Record<string, unknown> | null;
  additionalDetails: string | null;
}

/** One exchange with the model, from a message to the answer. */
export interface Turn {
  id: string;
  status: "completed" | "interrupted" | "failed" | "inProgress";
  error: TurnError | null;
}

/** The parameters and result of each request. */
export interface Requests {
  "initialize": {
    params: {
      clientInfo: { name: string; version: string };
      capabilities: { experimentalApi: boolean; optOutNotificationMethods: string[] };
    };
    result: { userAgent: string; codexHome: string };
  };
  "account/read": { params: Record<never, never>; result: AccountStatus };
  "account/rateLimits/read": { params: undefined; result: { rateLimits: RateLimits } };
  "config/read": { params: { cwd: string }; result: { config: CodexConfig } };
  "model/list": {
    params: { includeHidden: boolean; cursor: string | null };
    result: { data: CatalogModel[]; nextCursor: string | null };
  };
  "skills/list": { params: { cwds: string[] }; result: { data: { skills: { name: string }[] }[] } };
  "configRequirements/read": { params: undefined; result: { requirements: Requirements | null } };
  "command/exec": {
    params: { command: string[]; permissionProfile: string; env: Record<string, string | null>; timeoutMs: number };
    result: { exitCode: number; stderr: string };
  };
  "thread/start": {
    params: {
      cwd: string;
      runtimeWorkspaceRoots: string[];
      model: string;
      serviceTier: null;
      ephemeral: boolean;
      approvalPolicy: "never";
      permissions: string;
      baseInstructions: string;
      developerInstructions: string;
      experimentalRawEvents: boolean;
      dynamicTools: { type: "function"; name: string; description: string; inputSchema: JsonObject }[];
      config: JsonObject;
    };
    result: { thread: { id: string } };
  };
  "thread/inject_items": { params: { threadId: string; items: Json[] }; result: unknown };
  "thread/backgroundTerminals/clean": { params: { threadId: string }; result: unknown };
  "thread/unsubscribe": { params: { threadId: string }; result: unknown };
  "turn/start": {
    params: {
      threadId: string;
      input: { type: "text"; text: string }[];
      effort: string;
      permissions: string;
      outputSchema?: JsonObject;
    };
    result: { turn: Turn };
  };
  "turn/steer": {
    params: { threadId: string; expectedTurnId: string; input: { type: "text"; text: string }[] };
    result: unknown;
  };
  "turn/interrupt": { params: { threadId: string; turnId: string }; result: unknown };
}

/** The notifications about one thread that we read. Others arrive too. */
export type ThreadNotification =
  | { method: "turn/started" | "turn/completed"; params: { threadId: string; turn: Turn } }
  | { method: "item/started" | "item/completed"; params: { threadId: string; item: ThreadItem } }
  | { method: "rawResponseItem/completed"; params: { threadId: string; turnId: string; item: JsonObject } }
  | { method: "rawResponse/completed"; params: { threadId: string; usage: TokenCounts | null } }
  | { method: "thread/tokenUsage/updated"; params: { threadId: string; tokenUsage: { total: TokenCounts } } }
  | {
    method: "hook/started" | "hook/completed";
    params: { threadId: string; run: { id: string; executionMode: string } };
  }
  | { method: "error"; params: { threadId: string; error: TurnError; willRetry: boolean } }
  /** This names no thread, and goes to one of them. */
  | { method: "account/rateLimits/updated"; params: { rateLimits: RateLimits } }
  | { method: "warning"; params: { message: string } }
  | { method: "thread/closed"; params: { threadId: string } };
