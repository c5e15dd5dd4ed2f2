/** Names of files that usually hold credentials. `*` stands for any characters but `/`; they match at any depth. */
const SECRET_FILE_GLOBS: readonly string[] = [
  ".env",
  ".env.*",
  ".env-*",
  "*.env",
  ".envrc",
  ".dev.vars",
  ".netrc",
  "_netrc",
  ".npmrc",
  ".pypirc",
  ".pgpass",
  ".htpasswd",
  ".git-credentials",
  ".vault-token",
  ".aws/credentials",
  ".cargo/credentials*",
  ".claude/settings.local.json",
  ".codex/auth.json",
  ".docker/config.json",
  ".kube/config",
  "id_rsa",
  "id_dsa",
  "id_ecdsa",
  "id_ecdsa_sk",
  "id_ed25519",
  "id_ed25519_sk",
  "*.pem",
  "*.key",
  "*.p8",
  "*.p12",
  "*.pfx",
  "*.ppk",
  "*.jks",
  "*.keystore",
  "*.kdbx",
  "*.tfstate",
  "*.tfstate.backup",
  "credentials.json",
  ".credentials.json",
  "client_secret*.json",
  "service-account*.json",
  "secrets.json",
  "secrets.toml",
  "secrets.yaml",
  "secrets.yml",
];

const SECRET_PATH = new RegExp(
  `(^|/)(${SECRET_FILE_GLOBS.map((glob) => glob.replaceAll(".", "\\.").replaceAll("*", "[^/]*")).join("|")})$`,
  "i",
);
const TEMPLATE = /[.-](example|sample|template|dist)(\.env)?$/i;
// The header alone also appears in code that parses keys, so key material must follow it.
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY( BLOCK)?-----[^]{0,200}?[A-Za-z0-9+/]{60}/;

/** Whether a path with `/` separators looks like a file of credentials. Templates such as `.env.example` do not. */
export function isSecretPath(path: string): boolean {
  return SECRET_PATH.test(path) && !TEMPLATE.test(path);
}

/** Whether `text` holds a PEM or OpenPGP private key. */
export function holdsPrivateKey(text: string): boolean {
  return PRIVATE_KEY.test(text);
}
