import { finished } from "node:stream/promises";
import { fromBufferPromise } from "yauzl";
import { messageOf } from "../../core/halt.ts";

const MOST_UNPACKED_BYTES = 200_000_000;

/** Null when it unpacks to too much. Each entry is unpacked and thrown away, as the size that it states may be a lie. */
async function namesIn(bytes: Buffer): Promise<string[] | null> {
  const zip = await fromBufferPromise(bytes, { validateEntrySizes: true });
  const names: string[] = [];
  let unpacked = 0;
  for await (const entry of zip.eachEntry()) {
    unpacked += entry.uncompressedSize;
    if (unpacked > MOST_UNPACKED_BYTES) return null;
    await finished((await zip.openReadStreamPromise(entry)).resume());
    names.push(entry.fileName);
  }
  return names;
}

function broken(error: unknown): never {
  throw new Error(`it is broken (${messageOf(error).slice(0, 200)})`);
}

/** The text of a zip archive that is a DOCX or an XLSX. */
export async function officeText(bytes: Buffer): Promise<string> {
  const names = await namesIn(bytes).catch(broken);
  if (!names) throw new Error(`it unpacks to more than the limit of ${MOST_UNPACKED_BYTES / 1e6} MB`);
  if (names.some((name) => /^word\/document\d*\.xml$/.test(name)))
    return (await import("./docx.ts")).docxText(bytes).catch(broken);
  if (names.includes("xl/workbook.xml")) return (await import("./xlsx.ts")).xlsxText(bytes).catch(broken);
  throw new Error("it is a zip archive, and neither a DOCX nor an XLSX");
}
