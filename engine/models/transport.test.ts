import { expect, onTestFinished, test, vi } from "vitest";
import { startModelServer } from "../../testing/model-server.ts";
import { WIRES } from "../../testing/provider-harness.ts";
import { ModelSettings } from "../settings/schema.ts";
import { listModels } from "./endpoint.ts";
import { remoteModel } from "./remote.ts";
import { Silence } from "./transport.ts";

const REQUEST = { system: "Hi", messages: [{ role: "user", text: "Hi" }], tools: [], maxOutputTokens: 16 };

async function endpoint(replies, provider, suffix = "") {
  const server = await startModelServer(replies);
  onTestFinished(() => server.close());
  const settings = ModelSettings.parse({ id: "m", model: "m", provider, base_url: server.url + suffix });
  const ask = () => remoteModel(settings, "sk-1").complete({ ...REQUEST, signal: new AbortController().signal });
  return { server, settings, ask };
}

test.each(WIRES)("on %s, an address keeps its query, and no message shows it", async (provider) => {
  const query = "?api-version=2026-01-01&code=private";
  const { server, settings, ask } = await endpoint(
    ["Hi", { status: 400, text: `bad ${query}` }],
    provider,
    `/${query}`,
  );
  expect(await ask()).toMatchObject({ ok: true });
  expect(server.requests[0].url).toBe(`/v1/${provider === "anthropic" ? "messages" : "chat/completions"}${query}`);
  expect((await ask()).message).not.toContain("private");
  expect(await listModels(settings, null)).toHaveLength(2);
  expect(server.listings[1]).toBe(`/v1/models${query}&after_id=test-model`);
});

test("any byte restarts the silence, and the wait before a retry is not silence", async () => {
  vi.useFakeTimers();
  const { readable, writable } = new TransformStream();
  vi.stubGlobal("fetch", async () => new Response(readable));
  onTestFinished(() => void vi.useRealTimers().unstubAllGlobals());
  const tooLong = vi.fn();
  const reader = (await new Silence(10, tooLong).fetch("", {})).body.getReader();
  const writer = writable.getWriter();
  for (let beat = 0; beat < 5; beat++) {
    vi.advanceTimersByTime(9000);
    await Promise.all([writer.write(Buffer.from(": keep-alive\n\n")), reader.read()]);
  }
  await Promise.all([writer.close(), reader.read()]);
  vi.advanceTimersByTime(60_000);
  expect(tooLong).not.toHaveBeenCalled();
});
