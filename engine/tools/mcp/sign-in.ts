import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import {
  auth,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type FetchLike,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
} from "@modelcontextprotocol/client";
import { httpFetch } from "../../core/http.ts";
import type { McpServerSettings } from "../../settings/schema.ts";
import type { ServerSecrets, SignIn } from "./secrets.ts";

interface Redirect {
  url: string;
  state: string;
  /** The query that the browser came back with. */
  answer(): Promise<URLSearchParams>;
  close(): void;
}

/** Any page can make a browser call a loopback port, so only a request that knows `state` counts. */
async function listenForRedirect(signal: AbortSignal): Promise<Redirect> {
  const state = randomUUID();
  let query: URLSearchParams | undefined;
  const server = createServer((request, response) => {
    const [, search] = /^\/callback\?(.*)/.exec(request.url ?? "") ?? [];
    const given = new URLSearchParams(search);
    const ours = !query && given.get("state") === state;
    response.writeHead(ours ? 200 : 400, { "content-type": "text/plain", connection: "close" });
    response.end(ours ? "You can close this page and go back to Holdpoint." : "Holdpoint did not ask for this.");
    if (!ours) return;
    query = given;
    server.emit("answer");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`,
    state,
    async answer() {
      while (!query) await once(server, "answer", { signal });
      return query;
    },
    close: () => void server.close(),
  };
}

/** A server says where to sign in, and for what, as it turns away a request that has no token. */
async function challengeOf(url: string, fetchFn: FetchLike): Promise<{ resourceMetadataUrl?: URL; scope?: string }> {
  const response = await fetchFn(url, {
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }),
  });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}

/** Signs in by OAuth and keeps the tokens. Call it only when the person asks: it opens their browser. */
export async function signIn(
  { url: serverUrl = "", oauth_client_id }: McpServerSettings,
  secrets: ServerSecrets,
  { open, signal }: { open(address: string): Promise<void>; signal: AbortSignal },
): Promise<void> {
  const fetchFn: FetchLike = (url, init) => httpFetch(url, { ...init, signal });
  const challenge = await challengeOf(serverUrl, fetchFn);
  const redirect = await listenForRedirect(signal);
  // The port differs each time, so each sign-in registers anew.
  let client: SignIn["client"] | undefined = oauth_client_id ? { client_id: oauth_client_id } : undefined;
  let discovered: OAuthDiscoveryState | undefined;
  let resource: string | undefined;
  let scope = computeScopeUnion(secrets.kept.sign_in?.scope, challenge.scope);
  let verifier = "";
  const provider: OAuthClientProvider = {
    redirectUrl: redirect.url,
    clientMetadata: {
      client_name: "Holdpoint",
      redirect_uris: [redirect.url],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    state: () => redirect.state,
    clientInformation: () => client,
    saveClientInformation(registered) {
      client = registered;
    },
    discoveryState: () => discovered,
    saveDiscoveryState(state) {
      discovered = state;
      if (!client && !state.authorizationServerMetadata)
        throw new Error("it names no authorization server; if it takes a token, enter that");
      if (!client && !state.authorizationServerMetadata?.registration_endpoint)
        throw new Error("it does not let a new client register; enter a client ID from its owner, or a token");
    },
    saveResourceUrl(url) {
      resource = url;
    },
    codeVerifier: () => verifier,
    saveCodeVerifier(made) {
      verifier = made;
    },
    redirectToAuthorization(address) {
      // The server chooses it, and the system would hand any other kind to some other program.
      if (!/^https?:$/.test(address.protocol)) throw new Error("its sign-in page is not at an http or https address");
      signal.throwIfAborted();
      scope = address.searchParams.get("scope") ?? undefined;
      return open(address.href);
    },
    tokens: () => undefined,
    async saveTokens({ access_token, refresh_token }) {
      signal.throwIfAborted();
      if (!client || !discovered) throw new Error("tokens came before the sign-in began");
      const { authorizationServerUrl: issuer, authorizationServerMetadata: metadata } = discovered;
      await secrets.keep({ sign_in: { access_token, refresh_token, issuer, metadata, client, resource, scope } });
    },
  };
  try {
    const options = { serverUrl, resourceMetadataUrl: challenge.resourceMetadataUrl, scope, fetchFn };
    await auth(provider, options);
    const query = await redirect.answer();
    const authorizationCode = query.get("code");
    if (!authorizationCode)
      throw new Error(
        `it was turned down in the browser, with ${/^\w{1,40}$/.exec(query.get("error") ?? "") ?? "no reason"}`,
      );
    await auth(provider, { ...options, authorizationCode, iss: query.get("iss") ?? undefined });
  } finally {
    redirect.close();
  }
}
