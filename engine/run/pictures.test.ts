import { join } from "node:path";
import { expect, test } from "vitest";
import { FILE_AGENT, listeningModel, openHarness, toolCall } from "../../testing/harness.ts";
import { pngOf, sample } from "../../testing/samples.ts";

const RED = sample("red.png");
const files = { "red.png": RED, "out/red.png": RED, "out/a.txt": "word ".repeat(100) };
const LOOK = toolCall("read_file", { path: "red.png" });
const PLAN = { goal: "Look", agent: FILE_AGENT, inputs: { photo: "red.png" } };
const seeing = (replies, more) => ({ ...listeningModel(replies), seesPictures: true, ...more });
const counts = ({ messages }) =>
  messages.filter(({ role }) => role !== "assistant").map(({ pictures = [] }) => pictures.length);

test.each([true, false])(
  "pictures reach a model that sees, are reserved for, and are not recorded again (native tools: %s)",
  async (nativeTools) => {
    const app = await openHarness({ files });
    const look = nativeTools ? LOOK : 'Action: {"name": "read_file", "arguments": {"path": "red.png"}}';
    const blind = await app.run(PLAN, seeing([look, "Red"], { nativeTools, seesPictures: false }));
    expect(blind.model.asked.map(counts)).toEqual([[0], [0, 0]]);
    expect(
      blind.model.asked[1].messages.filter(({ text }) => text.includes("as you cannot see pictures")),
    ).toHaveLength(2);
    expect((await app.events(blind.id, "notice"))[0].message).toContain("Sees pictures");

    const { id, model } = await app.run(PLAN, seeing([look, "Red"], { nativeTools }));
    expect(model.asked.map(counts)).toEqual([[1], [1, 1]]);
    expect(model.asked[1].messages.at(-1).pictures[0].base64).toBe(RED.toString("base64"));
    const [without, withThem] = [await app.events(blind.id, "model_called"), await app.events(id, "model_called")];
    for (const turn of [0, 1])
      expect(withThem[turn].reserved.input_tokens - without[turn].reserved.input_tokens).toBeGreaterThan(1000);
    const holding = (await app.allEvents(id)).filter((event) => JSON.stringify(event).includes(RED.toString("base64")));
    expect(holding.map(({ kind }) => kind)).toEqual(["tool_finished"]);
  },
);

test("an MCP server's pictures are scaled down, and a broken one is left out", async () => {
  const args = [join(import.meta.dirname, "../../testing/echo-mcp-server.ts"), '[{"name":"shot"}]'];
  const app = await openHarness({
    settings: { mcp_servers: { s: { command: process.execPath, args, effects: { shot: "none" } } } },
  });
  const content = [await pngOf(3136, 10), RED.subarray(0, 50)].map((bytes) => ({
    type: "image",
    mimeType: "image/png",
    data: bytes.toString("base64"),
  }));
  const plan = { goal: "Look", agent: { tools: [{ name: "s.shot", effect: "none" }] } };
  const { model } = await app.run(plan, seeing([toolCall("s.shot", { reply: { result: { content } } }), "Blue"]));
  expect(model.asked[1].messages.at(-1)).toMatchObject({
    pictures: [{ width: 1568, height: 5 }],
    text: expect.stringContaining("Picture 2 was left out: this picture is broken"),
  });
});

test("a conversation that grows too long loses older pictures before any text, and never an input", async () => {
  const app = await openHarness({ files });
  const model = seeing([toolCall("read_file", { path: "a.txt" }), LOOK, LOOK, LOOK, "Red"], {
    maxOutputTokens: 100,
    contextWindow: 7000,
  });
  const { complete } = model;
  model.complete = async (request) => ({ ...(await complete(request)), usage: null });
  const { id } = await app.run(PLAN, model);
  expect(counts(model.asked.at(-1))).toEqual([1, 0, 0, 0, 1]);
  expect(
    model.asked
      .at(-1)
      .messages.map(({ text }) => text)
      .join(),
  ).toContain("A picture of this result was dropped");
  expect((await app.events(id, "notice"))[0].message).toContain("dropped 2 pictures");
});
