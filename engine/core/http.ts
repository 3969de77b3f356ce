import { BlockList, isIPv6 } from "node:net";
import tls from "node:tls";
import type { Dispatcher } from "undici";

const THIS_MACHINE = new BlockList();
THIS_MACHINE.addSubnet("127.0.0.0", 8);
THIS_MACHINE.addAddress("0.0.0.0");
THIS_MACHINE.addSubnet("::", 127, "ipv6");

function isLoopback({ hostname }: URL): boolean {
  const host = hostname.replace(/^\[|[\].]$/g, "");
  return /(^|\.)localhost$/.test(host) || THIS_MACHINE.check(host, isIPv6(host) ? "ipv6" : "ipv4");
}

const variable = (name: string): string => (process.env[name.toLowerCase()] || process.env[name] || "").trim();

function proxyIn(name: string): string {
  const given = variable(name);
  const address = given === "" || given.includes("://") ? given : `http://${given}`;
  // The value may hold a password, so the error leaves it out.
  if (address && !URL.canParse(address)) throw Object.assign(new Error(`${name} is no address`), { code: "EPROXY" });
  return address;
}

/** True when a failure to reach this address may be a proxy's. */
export const mayBeProxied = (address: string): boolean =>
  !isLoopback(new URL(address)) && Boolean(variable("HTTPS_PROXY") || variable("HTTP_PROXY"));

let trusted: tls.SecureContext | undefined;

/** Node's own certificates and the system's. They are slow to read, so that happens once, and not for plain loopback. */
function trust(): { secureContext: tls.SecureContext } {
  trusted ??= tls.createSecureContext({
    ca: [...new Set([...tls.getCACertificates("default"), ...tls.getCACertificates("system")])],
  });
  return { secureContext: trusted };
}

async function openPools(): Promise<Pick<Dispatcher, "dispatch">> {
  const { Agent, EnvHttpProxyAgent } = await import("undici");
  const pools: Partial<Record<"plain" | "secure" | "remote", Dispatcher>> = {};
  const poolFor = (url: URL): Dispatcher => {
    if (!isLoopback(url)) {
      pools.remote ??= new EnvHttpProxyAgent({
        httpProxy: proxyIn("HTTP_PROXY"),
        httpsProxy: proxyIn("HTTPS_PROXY"),
        noProxy: variable("NO_PROXY"),
        connect: trust(),
        proxyTls: trust(),
        // Many proxies open tunnels to port 443 only, so plain HTTP is forwarded.
        proxyTunnel: false,
      });
      return pools.remote;
    }
    if (url.protocol === "https:") pools.secure ??= new Agent({ connect: trust() });
    pools.plain ??= new Agent();
    return (url.protocol === "https:" && pools.secure) || pools.plain;
  };
  // Each hop of a redirect comes through here, and so takes its own route.
  return {
    dispatch: (options, handler) =>
      poolFor(new URL(String(options.origin))).dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
  };
}

let dispatcher: ReturnType<typeof openPools> | undefined;

/**
 * `fetch` with the proxy variables and the system's certificates. Loopback never goes through a proxy.
 * Node's limits of 300 s on a server's silence are lifted: the caller's signal ends a wait.
 */
export const httpFetch: typeof fetch = async (input, init) => {
  dispatcher ??= openPools();
  return fetch(input, { ...init, dispatcher: await dispatcher } as RequestInit);
};
