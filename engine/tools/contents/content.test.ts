import { crc32, deflateRawSync } from "node:zlib";
import { imageSize } from "image-size";
import { expect, test } from "vitest";
import { fileToolsOn } from "../../../testing/file-tools.ts";
import { pngOf, sample } from "../../../testing/samples.ts";
import { PICTURE_LIMITS } from "../../models/pictures.ts";

const read = (bytes, range) => fileToolsOn({ file: bytes }).run("read_file", { path: "file", ...range });

/** A zip archive of one entry, which says that it unpacks to `stated` bytes. */
function zipOf(name, content, stated = content.length) {
  const packed = deflateRawSync(content);
  const le = (size, ...values) => values.map((value) => Buffer.from(new Uint32Array([value]).buffer, 0, size));
  const shared = [...le(2, 20, 0, 8, 0, 0), ...le(4, crc32(content), packed.length, stated), ...le(2, name.length, 0)];
  const local = Buffer.concat([...le(4, 0x04034b50), ...shared, Buffer.from(name), packed]);
  const listed = Buffer.concat([...le(4, 0x02014b50), ...le(2, 20), ...shared, Buffer.alloc(14), Buffer.from(name)]);
  const end = [...le(4, 0x06054b50, 0), ...le(2, 1, 1), ...le(4, listed.length, local.length), ...le(2, 0)];
  return Buffer.concat([local, listed, ...end]);
}

const SALES = `[Sheet "Sales"]
Day,Price,Share,Note
2026-03-01,"$1,234.50",25%,"one, ""two""
three"
2 Mar 2026 14:30,0.3,TRUE,4006381333931

,1234.8,#DIV/0!,

[Sheet "Far", hidden]
near,

,far
`;

test.each([
  ["sales.xlsx", SALES],
  ["from-1904.xlsx", SALES],
  ["never-opened.xlsx", '[Sheet "Sheet"]\n2,3,=A1*B1\n'],
  [
    "order.docx",
    "# Seed order\nBeans & peas cost < €5\n1. Sow\n2. Water\n- Gloves\n| Seed | Note | Packs |\n| bean broad | | 4 |\n[A picture, left out]\nThanks\n",
  ],
  [
    "invoice.pdf",
    "[Page 1]\nInvoice 1042\nCafé Müller owes €1,250.00\n\n[Page 2]\n[This page has no text. It is blank, or a picture.]\n\n[Page 3]\nDue in 30 days\n",
  ],
])("%s reads as a person sees it", async (name, text) => {
  expect(await read(sample(name))).toEqual({ text });
});

test("a document is read by lines too", async () => {
  expect((await read(sample("invoice.pdf"), { offset: 2, limit: 1 })).text).toMatch(
    /^Invoice 1042\n\[Lines 2 to 2 of 9/,
  );
});

test.each([
  ["no text, as with a scan", () => sample("scan.pdf")],
  ["needs a password", () => sample("locked.pdf")],
  ["has a password", () => sample("locked.xlsx")],
  ["PDF is broken", () => sample("invoice.pdf").subarray(0, 300)],
  ["it is broken", () => sample("order.docx").subarray(0, 3000)],
  ["it is broken", () => zipOf("xl/workbook.xml", Buffer.from("<a"))],
  ["neither a DOCX nor an XLSX", () => zipOf("a.txt", Buffer.from("a"))],
  ["unpacks to more than the limit of 200 MB", () => zipOf("word/document.xml", Buffer.from("a"), 4e9)],
  ["too many bytes", () => zipOf("word/document.xml", Buffer.alloc(1e6), 100)],
  ["picture is broken", () => sample("red.png").subarray(0, 50)],
  ["limit of 64 megapixels", () => Buffer.from(sample("red.png")).fill(Buffer.from([0, 1, 0, 0]), 16, 24)],
  ["it is not text, a PDF", () => Buffer.from([1, 0, 2])],
])("a file that cannot be read says why: %s", async (why, make) => {
  await expect(read(make())).rejects.toThrow(why);
});

test.each([
  ["a small PNG", () => sample("red.png"), ["image/png", 40, 20]],
  ["a WebP", () => sample("red.webp"), ["image/webp", 40, 20]],
  ["a GIF", () => sample("red.gif"), ["image/png", 40, 20]],
  ["a photo on its side", () => sample("on-its-side.jpg"), ["image/jpeg", 20, 40]],
  ["a wide PNG", () => pngOf(9000, 90), ["image/png", 1568, 16]],
  ["a heavy PNG", () => pngOf(600, 600, true), ["image/jpeg", 600, 600]],
])("%s becomes a picture that every provider takes", async (_, make, form) => {
  const [{ mime_type, base64, width, height }] = (await read(await make())).pictures;
  const bytes = Buffer.from(base64, "base64");
  expect([mime_type, width, height]).toEqual(form);
  expect(imageSize(bytes)).toMatchObject({ width, height });
  expect(bytes.length).toBeLessThanOrEqual(PICTURE_LIMITS.bytes);
});
