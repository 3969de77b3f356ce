// On loopback: a remote MCP server, and an authorization server that refuses what OAuth 2.1 says it must.
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { modernServer } from "./modern-mcp-server.ts";

/** A request whose handler throws has its connection cut. */
export async function serve(handle: (request: Request) => Promise<Response>) {
  const server = createServer(async (incoming, outgoing) => {
    const { method, headers, url } = incoming;
    try {
      const init = { method, headers: headers as Record<string, string>, body: (await text(incoming)) || undefined };
      const response = await handle(new Request(`${origin}${url}`, init));
      outgoing.writeHead(response.status, Object.fromEntries(response.headers));
      for await (const chunk of response.body ?? []) outgoing.write(chunk);
      outgoing.end();
    } catch {
      outgoing.destroy();
    }
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const origin: string = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { origin, close: () => server.close().closeAllConnections() };
}

export async function startProtectedServer() {
  const state = {
    /** The access tokens that work, each with its scope. */
    access: new Map<string, string>(),
    refresh: new Map<string, string>(),
    refreshes: 0,
    needs: "read",
    down: false,
    metadata: {} as object,
    ran: [] as string[],
  };
  const clients = new Map<string, string[]>();
  const codes = new Map<string, URLSearchParams>();
  const refuse = (error: string, status = 400): Response => Response.json({ error }, { status });
  const issue = (scope: string): Response => {
    const [access_token, refresh_token] = [`hush-${randomUUID()}`, `hush-${randomUUID()}`];
    state.access.set(access_token, scope);
    state.refresh.set(refresh_token, scope);
    return Response.json({ access_token, refresh_token, token_type: "Bearer", expires_in: 3600 });
  };
  const token = (form: URLSearchParams): Response => {
    if (state.down) return refuse("temporarily_unavailable", 503);
    if (form.get("resource") !== url) return refuse("invalid_target");
    if (form.get("grant_type") === "refresh_token") {
      state.refreshes++;
      const scope = state.refresh.get(form.get("refresh_token") ?? "");
      return state.refresh.delete(form.get("refresh_token") ?? "") ? issue(scope ?? "") : refuse("invalid_grant");
    }
    const asked = codes.get(form.get("code") ?? "");
    codes.delete(form.get("code") ?? "");
    const challenge = createHash("sha256")
      .update(form.get("code_verifier") ?? "")
      .digest("base64url");
    const same = ["client_id", "redirect_uri"].every((key) => asked?.get(key) === form.get(key));
    return same && asked?.get("code_challenge") === challenge
      ? issue(asked.get("scope") ?? "")
      : refuse("invalid_grant");
  };
  const authority = await serve(async (request) => {
    const { origin, pathname, searchParams: query } = new URL(request.url);
    if (pathname === "/token") return token(new URLSearchParams(await request.text()));
    if (pathname === "/register") {
      const client = { ...Object(await request.json()), client_id: randomUUID() };
      clients.set(client.client_id, client.redirect_uris);
      return Response.json(client, { status: 201 });
    }
    if (pathname === "/authorize") {
      const [id, back] = [query.get("client_id") ?? "", query.get("redirect_uri") ?? ""];
      if (id !== "known" && !clients.get(id)?.includes(back)) return refuse("invalid_request");
      const code = randomUUID();
      codes.set(code, query);
      return Response.redirect(
        `${back}?${new URLSearchParams({ code, state: query.get("state") ?? "", iss: origin })}`,
      );
    }
    return Response.json({
      issuer: origin,
      authorization_endpoint: `${origin}/authorize`,
      token_endpoint: `${origin}/token`,
      registration_endpoint: `${origin}/register`,
      response_types_supported: ["code"],
      code_challenge_methods_supported: ["S256"],
      authorization_response_iss_parameter_supported: true,
      ...state.metadata,
    });
  });
  const mcp = createMcpHandler(({ era }) => modernServer(era, state.ran));
  const resource = await serve(async (request) => {
    const { origin, pathname } = new URL(request.url);
    if (pathname === "/about") return Response.json({ resource: url, authorization_servers: [authority.origin] });
    if (pathname !== "/mcp") return refuse("not_found", 404);
    const scope = state.access.get(request.headers.get("authorization")?.replace(/^Bearer /, "") ?? "");
    if (scope?.split(" ").includes(state.needs)) return mcp.fetch(request);
    const error = scope ? "insufficient_scope" : "invalid_token";
    const challenge = `Bearer error="${error}", scope="${state.needs}", resource_metadata="${origin}/about"`;
    return new Response(null, { status: scope ? 403 : 401, headers: { "www-authenticate": challenge } });
  });
  const url: string = `${resource.origin}/mcp`;
  return Object.assign(state, { url, close: () => void [authority.close(), resource.close()] });
}
