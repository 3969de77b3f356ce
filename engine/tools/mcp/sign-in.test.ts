import { expect, onTestFinished, test } from "vitest";
import { startProtectedServer } from "../../../testing/web-servers.ts";
import { McpServerSettings } from "../../settings/schema.ts";
import { OutcomeUnknown } from "../types.ts";
import { connectMcpServer } from "./connect.ts";
import { ServerSecrets } from "./secrets.ts";
import { signIn } from "./sign-in.ts";

const { signal } = new AbortController();
const visit = async (address) => void (await fetch(address));
/** Where the authorization server would send the browser back to. */
const wayBack = async (address) => new URL((await fetch(address, { redirect: "manual" })).headers.get("location"));

async function setUp(more) {
  const server = await startProtectedServer();
  onTestFinished(server.close);
  const slots = new Map();
  const vault = { read: (slot) => slots.get(slot) ?? null, write: async (slot, text) => void slots.set(slot, text) };
  const settings = McpServerSettings.parse({ url: server.url, effects: { pay: "pay" }, ...more });
  const secrets = new ServerSecrets("s", settings, vault);
  const connect = async () => {
    const { tools, close } = await connectMcpServer("s", settings, { vault });
    onTestFinished(close);
    return () => tools.find(({ name }) => name === "s.pay").run({ region: "a" }, { signal });
  };
  const click = (open = visit, stop = signal) => signIn(settings, secrets, { open, signal: stop });
  return { server, settings, secrets, connect, click };
}

test("a server that needs a sign-in says where to do it, in the app and at a terminal", async () => {
  const { connect, settings } = await setUp();
  await expect(connect()).rejects.toThrow(/needs a sign-in or a token; sign in to it.*in Settings/);
  await expect(connectMcpServer("s", settings)).rejects.toThrow(
    /only the app can reach the keychain.*bearer_token_env/,
  );
});

test("an expired token is renewed once for all who need it, and each call runs once", async () => {
  const { server, connect, click } = await setUp();
  await click();
  const [one, other] = [await connect(), await connect()];
  for (const round of [1, 2]) {
    server.access.clear();
    await Promise.all([one(), one(), other()]);
    expect([server.refreshes, server.ran.length]).toEqual([round, round * 3]);
  }
});

test("a sign-in outlasts an authorization server's bad day, but not its refusal", async () => {
  const { server, secrets, connect, click } = await setUp();
  await click();
  const pay = await connect();
  server.access.clear();
  server.down = true;
  await expect(pay()).rejects.toThrow("could not be renewed");
  server.down = false;
  expect((await pay()).text).toBe("Paid in a.");
  server.access.clear();
  server.refresh.clear();
  const error = await pay().catch((thrown) => thrown);
  expect([error instanceof OutcomeUnknown, secrets.kept, server.ran]).toEqual([false, {}, ["pay"]]);
  expect(error.message).toContain("needs a new sign-in");
});

test("a scope that the server missed is asked for at the next sign-in", async () => {
  const { server, connect, click } = await setUp();
  await click();
  const pay = await connect();
  server.needs = "pay";
  await expect(pay()).rejects.toThrow("a sign-in that allows more");
  server.needs = "read";
  await click();
  expect([...server.access.values()]).toEqual(["read", "read pay"]);
});

test("only the redirect that has the state counts", async () => {
  const { secrets, click } = await setUp();
  await click(async (address) => {
    const back = await wayBack(address);
    expect((await fetch(`${back.origin}/callback?code=other&state=other`)).status).toBe(400);
    await visit(back);
  });
  expect(secrets.kept.sign_in).toBeDefined();
});

test.each([
  [{ iss: "http://127.0.0.1:1" }, /issuer/i],
  [{ code: "", error: "access_denied" }, /turned down.*access_denied/],
])("a redirect with %j signs nobody in", async (change, words) => {
  const { secrets, click } = await setUp();
  const open = async (address) => {
    const back = await wayBack(address);
    for (const [key, value] of Object.entries(change)) back.searchParams.set(key, value);
    await visit(back);
  };
  await expect(click(open)).rejects.toThrow(words);
  expect(secrets.kept).toEqual({});
});

test("a sign-in that is called off stops listening", async () => {
  const cancel = new AbortController();
  let back: URL;
  const open = async (address) => {
    back = await wayBack(address);
    cancel.abort();
  };
  await expect((await setUp()).click(open, cancel.signal)).rejects.toThrow("aborted");
  await expect(fetch(back)).rejects.toThrow("fetch failed");
});

test("a sign-in page that is no web page is not opened", async () => {
  const { server, click } = await setUp();
  server.metadata = { authorization_endpoint: "file:///nowhere" };
  await expect(click(() => expect.unreachable())).rejects.toThrow("not at an http or https address");
});

test("where no client may register, a client ID from settings is used", async () => {
  const [without, known] = [await setUp(), await setUp({ oauth_client_id: "known" })];
  for (const { server } of [without, known]) server.metadata = { registration_endpoint: undefined };
  await expect(without.click()).rejects.toThrow("enter a client ID");
  await known.click();
  expect((await (await known.connect())()).text).toBe("Paid in a.");
});
