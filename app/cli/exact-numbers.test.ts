import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { oversee } from "../../engine/outside/client.ts";
import { socketAddress } from "../../engine/outside/socket/address.ts";
import { readMessage } from "../../engine/outside/socket/message.ts";
import { forAll, nested, textOf } from "../../testing/fuzz.ts";
import { openWithSocket, until } from "../../testing/harness.ts";
import { cli, startCli } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";

const LONG = "1234567890123456789";
const REFUSED = `${LONG} cannot be kept exactly`;

test("the proxy refuses a long argument, and writes every other number as it came", async () => {
  const h = await openWithSocket({ settings: { rules: [{ tool: "*", action: "pass" }] } });
  const { child, exited, soFar } = startCli(h.home, [
    "proxy",
    "--",
    process.execPath,
    "-e",
    "process.stdin.pipe(process.stdout)",
  ]);
  const call = (id, args) =>
    `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"t","arguments":${args},"_meta":{"progressToken":${LONG}}}}`;
  const passing = [call("9007199254740993", "{}"), call("9007199254740992", "{}")];
  child.stdin.write(
    [call(LONG, `{"id":${LONG}}`), call("1e999", `{"a":${nested(20_000)}}`), ...passing, ""].join("\n"),
  );
  await until(() => soFar.stdout.split("\n").length > 4);
  child.stdin.end();
  expect((await exited).stdout.trim().split("\n")).toEqual(
    expect.arrayContaining([
      ...passing,
      expect.stringMatching(`"id":${LONG},"result".*${REFUSED}`),
      expect.stringMatching('"id":1e999,"error".*nested'),
    ]),
  );
});

test("the hook denies a long argument, and records a result with its digits", async () => {
  const h = await openWithSocket();
  const hook = (name, rest) =>
    cli(h.home, ["hook"], {
      input: `{"hook_event_name":"${name}","session_id":"s","cwd":${JSON.stringify(h.dir)},"tool_name":"Read",${rest}}`,
    });
  expect((await hook("PreToolUse", `"tool_input":{"id":${LONG}}`)).stdout).toMatch(new RegExp(`deny.*${REFUSED}`));
  await hook("PreToolUse", '"tool_input":{"file_path":"a"}');
  await hook("PostToolUse", `"tool_response":{"id":${LONG}}`);
  const [{ run_id }] = await h.engine.ledger.runs();
  expect(await until(async () => (await h.events(run_id, "tool_finished"))[0])).toMatchObject({
    told: `{"id":${LONG}}`,
  });
});

test("gate refuses that line alone", async () => {
  const lines = [LONG, nested(20_000), "1"].map((id) => `{"tool":"Read","arguments":{"file_path":"a","id":${id}}}`);
  const { stdout } = await cli(tempDir(), ["gate", join(tempDir({ calls: lines.join("\n") }), "calls")]);
  expect(stdout).toMatch(new RegExp(`${REFUSED}.*nested more than.*"id":1}`, "s"));
});

test("the socket and the client refuse it in arguments and plans", async () => {
  const h = await openWithSocket();
  const socket = connect(socketAddress(h.home));
  const messages = [
    `"type":"ask","run_id":"r","action":"a","tool":"t","arguments":{"id":${LONG}}`,
    `"type":"open","plan":{"goal":"x","checks":[{"op":"eq","value":${LONG}}]}`,
    `"type":"ping","a":${nested(20_000)}`,
  ];
  socket.end(messages.map((rest, id) => `{"v":1,${rest},"id":${id}}\n`).join(""));
  expect(
    (await text(socket))
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toMatchObject(
    [REFUSED, REFUSED, "nested"].map((why, id) => ({ id, error: { message: expect.stringContaining(why) } })),
  );
  const run = await oversee({ goal: "x" }, { home: h.home });
  await expect(run.turn("root", "llm_call", { tool: "t", arguments: { a: Infinity } })).rejects.toThrow("as a string");
  await run.finish();
});

test("a reported figure may be rounded", () => {
  expect(readMessage('{"v":1,"id":1,"type":"report","cost_usd":0.10000000000000001}')).toMatchObject({
    message: { cost_usd: 0.1 },
    fault: null,
  });
});

test("fuzz: any line is a message with an id, or none", async () => {
  await forAll(textOf('"arguments":', "{", "}", "[", "]", '"a":', '"', "1", LONG, nested(601)), (rest) =>
    expect(readMessage(`{"v":1,"type":"t","id":7,"arguments":${rest}}`)?.message.id ?? 7).toBe(7),
  );
});
