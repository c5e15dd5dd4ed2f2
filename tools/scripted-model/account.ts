// A made-up sign-in for a throwaway Codex home. With one, Codex takes the paths that most users' requests take.
import { Buffer } from "node:buffer";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { JsonObject } from "../../src/base/json.ts";

/** How Codex reaches the model: its built-in provider with a ChatGPT sign-in or an API key, or a custom provider. */
export type Account = "chatgpt" | "key" | "custom";

/** A certificate for 127.0.0.1, its key, and the authority that signed it. */
export interface Certificate {
  key: string;
  cert: string;
  authority: string;
}

const ACCOUNT_ID = "made-up-account";

let certificate: Certificate | undefined;

function issueCertificate(): Certificate {
  const cwd = mkdtempSync(join(tmpdir(), "certificate-"));
  const openssl = (words: string): void => void execFileSync("openssl", words.split(" "), { cwd, stdio: "pipe" });
  const read = (name: string): string => readFileSync(join(cwd, name), "utf8");
  try {
    for (const name of ["authority", "server"]) openssl(`ecparam -name prime256v1 -genkey -noout -out ${name}.key`);
    openssl("req -x509 -new -sha256 -days 7 -subj /CN=authority -key authority.key -out authority.pem");
    openssl("req -new -subj /CN=server -key server.key -out server.csr");
    writeFileSync(join(cwd, "extensions"), "subjectAltName=IP:127.0.0.1\nbasicConstraints=CA:FALSE\n");
    const signer = "-CA authority.pem -CAkey authority.key -set_serial 1";
    openssl(`x509 -req -sha256 -days 7 -in server.csr ${signer} -extfile extensions -out server.pem`);
    return { key: read("server.key"), cert: read("server.pem"), authority: read("authority.pem") };
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

/** Codex takes a ChatGPT backend only over HTTPS, and no certificate that signs itself. */
export function loopbackCertificate(): Certificate {
  return certificate ??= issueCertificate();
}

/** Tokens that no service would accept, as a refresh returns them. They expire at `expiresAt`, in epoch seconds. */
export function madeUpTokens(expiresAt = 4e9): JsonObject {
  const plan = { chatgpt_plan_type: "plus", chatgpt_account_id: ACCOUNT_ID, chatgpt_user_id: "made-up-user" };
  const claims = { email: "user@example.com", exp: expiresAt, jti: randomUUID(), "https://api.openai.com/auth": plan };
  const encoded = [{ alg: "none" }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"));
  const token = [...encoded, "unsigned"].join(".");
  return { id_token: token, access_token: token, refresh_token: "made-up-refresh-token" };
}

/** Writes the `auth.json` that `codex login` would. */
export function signIn(codexHome: string, account: "chatgpt" | "key", expiresAt?: number): void {
  const auth = account === "key" ? { auth_mode: "apikey", OPENAI_API_KEY: "made-up-key" } : {
    auth_mode: "chatgpt",
    tokens: { ...madeUpTokens(expiresAt), account_id: ACCOUNT_ID },
    last_refresh: new Date().toISOString(),
  };
  writeFileSync(join(codexHome, "auth.json"), JSON.stringify(auth));
}

/** The reply to `accounts/check`, without which a signed-in Codex sends no model request. */
export const ACCOUNT_CHECK: JsonObject = {
  accounts: [{
    id: ACCOUNT_ID,
    plan_type: "plus",
    workspace_backend_origin: "NO_CONSTRAINT",
    account_routing_override: "NO_CONSTRAINT",
  }],
  account_ordering: [ACCOUNT_ID],
  default_account_id: ACCOUNT_ID,
};
