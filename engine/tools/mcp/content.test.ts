import { expect, test } from "vitest";
import { readResult } from "./content.ts";

const base64 = (text, encoding) => Buffer.from(text, encoding).toString("base64");
const text = (words) => ({ type: "text", text: words });
const embedded = (more) => ({ type: "resource", resource: { uri: "notes://a", ...more } });
const picture = { type: "image", mimeType: "image/png", data: base64("x".repeat(90)) };
const PICTURE = "[A picture: image/png, 90 bytes]";

test.each([
  [embedded({ text: "Hello", mimeType: "text/plain" }), "[Resource: notes://a, text/plain]\nHello"],
  [embedded({ blob: base64("Grüße") }), "[Resource: notes://a]\nGrüße"],
  [
    embedded({ blob: base64("Grüße", "latin1"), mimeType: "text/csv; charset=iso-8859-1" }),
    "[Resource: notes://a, text/csv; charset=iso-8859-1]\nGrüße",
  ],
  [
    embedded({ blob: base64("PK\0\0"), mimeType: "application/zip" }),
    "[Resource that is not text: notes://a, application/zip, 4 bytes]",
  ],
  [
    { type: "resource_link", uri: "notes://b", name: "b", title: "Plan B", size: 0, description: "In case." },
    "[Link to a resource: notes://b, b, Plan B, 0 bytes] In case.",
  ],
  [picture, PICTURE],
  [
    { type: "audio", mimeType: "audio/wav", data: base64("RIFF") },
    "[Audio, which you cannot hear: audio/wav, 4 bytes]",
  ],
])("the model reads part %#", (part, expected) => {
  expect(readResult({ content: [text("First"), part] })).toMatchObject({
    text: `First\n${expected}`,
    malformed: false,
  });
});

test.each([
  [[], { n: 1 }, '{"n":1}'],
  [[], { result: [] }, '{"result":[]}'],
  [[text("Found one.")], { id: 7 }, 'Found one.\n{"id":7}'],
  [[text("7")], { overdue: 7 }, '7\n{"overdue":7}'],
  [[text('{ "b": 2, "a": 1 }')], { a: 1, b: 2 }, '{ "b": 2, "a": 1 }'],
  [[text("hello")], { content: "hello" }, "hello"],
  [[text("1"), text("2")], { result: [1, 2] }, "1\n2"],
  [[picture], { content: [picture] }, PICTURE],
  [[picture], { png: picture.data, width: 3 }, `${PICTURE}\n{"png":"[the bytes above]","width":3}`],
  [[], { id: 2 ** 60 }, expect.stringContaining("may have been rounded")],
])("structured content is given, and only once: %#", (content, structuredContent, expected) => {
  expect(readResult({ content, structuredContent }).text).toEqual(expected);
});

test("a part that cannot be read does not lose the others", () => {
  expect(readResult({ content: [{ type: "hologram" }, text("Kept")] })).toMatchObject({
    text: "[A part of the result could not be read.]\nKept",
    malformed: true,
  });
});

test("pictures are kept by what their bytes say, while there is room", () => {
  const png = (bytes) => base64("\x89PNG".padEnd(bytes), "latin1");
  const gif = base64("GIF89a");
  const image = (data) => ({ type: "image", mimeType: "image/jpeg", data });
  const content = [
    image(png(2e6)),
    image(png(2e6)),
    image(base64("<svg/>")),
    embedded({ blob: gif, mimeType: "image/gif" }),
  ];
  expect(readResult({ content }).pictures).toEqual([
    { mime_type: "image/png", base64: png(2e6) },
    { left_out: "too_large" },
    { left_out: "unknown_format" },
    { mime_type: "image/gif", base64: gif },
  ]);
});
