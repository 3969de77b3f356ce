import {
  type AuthorizationServerMetadata,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type FetchLike,
  OAuthError,
  refreshAuthorization,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { httpFetch } from "../../core/http.ts";
import type { ServerSecrets, SignIn } from "./secrets.ts";

const REFRESH_MS = 30_000;
/** OAuth's errors for a sign-in that is over for good. */
const ENDED = ["invalid_grant", "invalid_client", "unauthorized_client"];

/** The server turned the request away at the door, so nothing ran. */
export class NoAccess extends UnauthorizedError {}

/** By slot. A refresh token may be good for one use, so runs that need it at once share that use. */
const refreshing = new Map<string, Promise<void>>();

async function refresh(secrets: ServerSecrets, old: SignIn, refreshToken: string): Promise<void> {
  const renewed = await refreshAuthorization(old.issuer, {
    metadata: old.metadata as AuthorizationServerMetadata | undefined,
    clientInformation: old.client,
    refreshToken,
    resource: old.resource,
    // A kill does not abort it, or the new refresh token would be lost with the old one spent.
    fetchFn: (url, init) => httpFetch(url, { ...init, signal: AbortSignal.timeout(REFRESH_MS) }),
  }).then(
    ({ access_token, refresh_token }): SignIn => ({ ...old, access_token, refresh_token }),
    (error: unknown) => {
      if (error instanceof OAuthError && ENDED.includes(error.code)) return undefined;
      // The error's own words may quote the token.
      throw new NoAccess(`its sign-in could not be renewed at ${old.issuer}; try again later, or ${secrets.advice}`);
    },
  );
  // The person may have signed out meanwhile.
  if (secrets.kept.sign_in?.access_token === old.access_token) await secrets.keep({ sign_in: renewed });
}

async function refreshOnce(secrets: ServerSecrets): Promise<void> {
  const { slot, kept } = secrets;
  if (!refreshing.has(slot) && kept.sign_in?.refresh_token) {
    const work = refresh(secrets, kept.sign_in, kept.sign_in.refresh_token);
    refreshing.set(
      slot,
      work.finally(() => refreshing.delete(slot)),
    );
  }
  await refreshing.get(slot);
}

/** In place of the SDK's `authProvider`, which would begin a new sign-in and cannot tell which token was turned away. */
function withAccess(secrets: ServerSecrets): FetchLike {
  return async (url, init) => {
    const send = (authorization: string | undefined): Promise<Response> => {
      const headers = new Headers(init?.headers);
      if (authorization) headers.set("authorization", authorization);
      return httpFetch(url, { ...init, headers });
    };
    const sent = secrets.authorization();
    let response = await send(sent);
    if (response.status === 401) {
      await response.body?.cancel();
      if (secrets.authorization() === sent) await refreshOnce(secrets);
      const renewed = secrets.authorization();
      if (renewed && renewed !== sent) response = await send(renewed);
    }
    const { error, scope } = extractWWWAuthenticateParams(response);
    const narrow = response.status === 403 && error === "insufficient_scope";
    if (response.status !== 401 && !narrow) return response;
    await response.body?.cancel();
    const { sign_in } = secrets.kept;
    if (narrow && sign_in)
      await secrets.keep({ sign_in: { ...sign_in, scope: computeScopeUnion(sign_in.scope, scope) } });
    const why = narrow ? "a sign-in that allows more" : sent ? "a new sign-in or token" : "a sign-in or a token";
    throw new NoAccess(`it needs ${why}; ${secrets.advice}`);
  };
}

export function remoteTransport(url: string, secrets: ServerSecrets): StreamableHTTPClientTransport {
  return new StreamableHTTPClientTransport(new URL(url), { fetch: withAccess(secrets) });
}
