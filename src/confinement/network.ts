// With Codex's proxy on, a command has a network of its own in which only the proxy leads out. With the proxy off, the
// very same profile gives it the whole network. So nothing uses that profile before `networkProblem` has tried it.
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import process from "node:process";
import { messageOf } from "../base/errors.ts";
import type { JsonObject } from "../base/json.ts";
import { preview } from "../base/text.ts";

/** Elsewhere there is no network namespace, so the loopback would be the machine's own. */
export const HAS_PRIVATE_LOOPBACK: boolean = process.platform === "linux";

/** What commands can reach: everything, nothing, or through the proxy only these hosts. */
export type Network = "open" | "closed" | { hosts: string[] };

/** What the user's config or a managed policy lets through Codex's proxy. */
export interface ProxyRules {
  domains?: Record<string, string | undefined> | null;
  unix_sockets?: Record<string, string | undefined> | null;
}

/** The names of a command's own loopback. */
export const LOOPBACK_NAMES: string[] = ["localhost", "127.0.0.1", "::1"];
const PROXY_TOOLS = [
  "HTTP",
  "HTTPS",
  "ALL",
  "FTP",
  "WS",
  "WSS",
  "PIP",
  "NPM_CONFIG",
  "NPM_CONFIG_HTTP",
  "NPM_CONFIG_HTTPS",
]
  .concat(["YARN", "BUNDLE", "DOCKER"].flatMap((tool) => [`${tool}_HTTP`, `${tool}_HTTPS`]));

/** Its arguments are the address and port of our listener. It ends well only if the proxy answers, and refuses. */
const PROOF = `
(: <>"/dev/tcp/$1/$2") 2>/dev/null
[ -n "$CODEX_NETWORK_PROXY_ACTIVE" ] || { echo "its proxy is off" >&2; exit 1; }
exec 3<>"/dev/tcp/127.0.0.1/\${HTTP_PROXY##*:}" || exit 1
printf 'GET http://%s:%s/ HTTP/1.1\\r\\nHost: %s:%s\\r\\n\\r\\n' "$1" "$2" "$1" "$2" >&3
read -r -t 10 _ status _ <&3
[ "$status" = 403 ] || { echo "its proxy did not refuse" >&2; exit 1; }`;

function bothCases(names: string[]): string[] {
  return names.flatMap((name) => [name, name.toLowerCase()]);
}

/** The `network` table of a permission profile. */
export function networkTable(network: Network): JsonObject {
  if (typeof network === "string") return { enabled: network === "open" };
  const domains = Object.fromEntries(network.hosts.map((host) => [host, "allow"]));
  return { enabled: true, allow_local_binding: HAS_PRIVATE_LOOPBACK, domains };
}

/** The names that `rules` allow. */
export function allowedIn(rules: ProxyRules["domains"]): string[] {
  return Object.keys(rules ?? {}).filter((name) => rules![name] === "allow");
}

/** Codex's `features.network_proxy`. It lays the user's `own` table over a profile, so what that allows is taken back. */
export function proxyFeature(network: Network, own: ProxyRules | boolean | undefined): JsonObject {
  if (typeof network === "string") return { enabled: false };
  const { domains, unix_sockets } = typeof own === "object" ? own : {} as ProxyRules;
  const denying = (names: string[]): JsonObject => Object.fromEntries(names.map((name) => [name, "deny"]));
  return {
    ...networkTable(network),
    domains: { ...denying(allowedIn(domains)), ...networkTable(network).domains as JsonObject },
    unix_sockets: denying(allowedIn(unix_sockets)),
    dangerously_allow_all_unix_sockets: false,
    dangerously_allow_non_loopback_proxy: false,
  };
}

/** Lines for a shell's start-up, since Codex sets the proxy's variables after ours. */
export function proxyStartUp(network: Network): string[] {
  if (typeof network === "string") return [];
  // Codex ends a command whose request its proxy refuses. One that only looks for an update must just fail to connect.
  if (!network.hosts.length) {
    return [`unset NODE_USE_ENV_PROXY ${bothCases(PROXY_TOOLS.map((tool) => `${tool}_PROXY`)).join(" ")}`];
  }
  // Codex sends private addresses past the proxy, where a granted one is out of reach.
  const direct = LOOPBACK_NAMES.filter((name) => !network.hosts.includes(name)).join(",");
  return [
    `export ${
      bothCases(["NO_PROXY", "NPM_CONFIG_NOPROXY", "BUNDLE_NO_PROXY"]).map((name) => `${name}=${direct}`).join(" ")
    }`,
  ];
}

/**
 * Why commands are not confined by the proxy, if they are not. `run` runs one under a profile with no hosts, and
 * resolves with its complaint if it fails.
 */
export async function networkProblem(
  run: (argv: string[]) => Promise<string | undefined>,
): Promise<string | undefined> {
  let wasReached = false;
  const listener = createServer((socket) => (wasReached = true, socket.destroy()));
  // Where there is a choice, not an address that the user's own rules may well allow.
  const address = HAS_PRIVATE_LOOPBACK ? "127.0.0.2" : "127.0.0.1";
  try {
    await once(listener.listen(0, address), "listening");
    const complaint = await run(["bash", "-c", PROOF, "proof", address, `${(listener.address() as AddressInfo).port}`]);
    return wasReached ? "a command reached a port of this machine" : complaint && preview(complaint, 300);
  } catch (error) {
    return preview(messageOf(error), 300);
  } finally {
    listener.close();
  }
}
