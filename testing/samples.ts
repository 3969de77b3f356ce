import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createJimp } from "@jimp/core";
import png from "@jimp/js-png";

/** A file of `documents/`. They were written by ReportLab, python-docx, XlsxWriter, openpyxl, msoffcrypto-tool and Pillow. */
export const sample = (name: string): Buffer => readFileSync(join(import.meta.dirname, "documents", name));

/** A PNG of one colour, or of noise, which does not compress. */
export function pngOf(width: number, height: number, noisy = false): Promise<Buffer> {
  const image = new (createJimp({ formats: [png] }))({ width, height, color: 0x3366ccff });
  const { data } = image.bitmap;
  for (let at = 0, state = 1; noisy && at < data.length; at++) {
    state = (state * 48_271) % 2_147_483_647;
    if (at % 4 < 3) data[at] = state;
  }
  return image.getBuffer("image/png");
}
