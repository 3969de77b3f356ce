import { closeSync, openSync, readSync } from "node:fs";
import { withPlainNewlines } from "../../core/document/text.ts";
import { BOM, decoderFor, type Encoding, encodingOf } from "./encoding.ts";
import { headOf, kindOf } from "./kind.ts";

const PIECE_BYTES = 1 << 20;

function* pieces(file: string, size: number, encoding: Encoding): Generator<string> {
  const decode = decoderFor(encoding);
  const bytes = Buffer.allocUnsafe(Math.min(size, PIECE_BYTES));
  const descriptor = openSync(file, "r");
  try {
    // What is left out if the next piece starts with it: the BOM, or the second half of a CRLF.
    let skip: string | null = BOM;
    for (let read = readSync(descriptor, bytes); read > 0; read = readSync(descriptor, bytes)) {
      const text = decode(bytes.subarray(0, read));
      yield withPlainNewlines(skip !== null && text.startsWith(skip) ? text.slice(1) : text);
      skip = text.endsWith("\r") ? "\n" : null;
    }
  } finally {
    closeSync(descriptor);
  }
}

/** A text file of any size, a piece at a time, without a BOM and with `\n` line ends. Null if it is not plain text. */
export function textPieces(file: string): Iterable<string> | null {
  const { head, size } = headOf(file, PIECE_BYTES);
  const encoding = kindOf(head) === "other" ? encodingOf(head, size > head.length) : null;
  return encoding && pieces(file, size, encoding);
}
