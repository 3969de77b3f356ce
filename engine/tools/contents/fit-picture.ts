import { createJimp } from "@jimp/core";
import gif from "@jimp/js-gif";
import jpeg from "@jimp/js-jpeg";
import png from "@jimp/js-png";
import { methods as resizing } from "@jimp/plugin-resize";
import { imageSize } from "image-size";
import { messageOf } from "../../core/halt.ts";
import { PICTURE_LIMITS } from "../../models/pictures.ts";
import type { ModelPicture } from "../../models/types.ts";
import { pictureType } from "../pictures.ts";

const MOST_PIXELS = 64_000_000;
const Jimp = createJimp({ formats: [png, jpeg, gif], plugins: [resizing] });

function broken(error: unknown): never {
  throw new Error(`this picture is broken (${messageOf(error).slice(0, 200)})`);
}

/** JPEG has no transparency, and would show it as black. */
function layOnWhite(pixels: Buffer): void {
  for (let at = 0; at < pixels.length; at += 4) {
    const share = (pixels[at + 3] ?? 255) / 255;
    if (share === 1) continue;
    for (let channel = at; channel < at + 3; channel++) pixels[channel] = 255 - (255 - (pixels[channel] ?? 0)) * share;
    pixels[at + 3] = 255;
  }
}

/** A picture in a size and a format that every provider takes. It is decoded in any case, as a broken one fails the call. */
export async function fitPicture(bytes: Buffer): Promise<ModelPicture> {
  const { side, bytes: mostBytes } = PICTURE_LIMITS;
  const mime_type = pictureType(bytes) ?? "";
  const { width, height, orientation = 1 } = await Promise.resolve(bytes).then(imageSize).catch(broken);
  if (width * height > MOST_PIXELS) throw new Error(`it has more than the limit of ${MOST_PIXELS / 1e6} megapixels`);
  const asItIs = Math.max(width, height) <= side && bytes.length <= mostBytes && orientation === 1;
  if (mime_type === "image/webp" && !asItIs)
    throw new Error("this WebP picture is too large, and cannot be scaled down. Save it as PNG or JPEG");
  const image = mime_type === "image/webp" ? null : await Jimp.fromBuffer(bytes).catch(broken);
  if (!image || (asItIs && mime_type !== "image/gif"))
    return { mime_type, base64: bytes.toString("base64"), width, height };

  layOnWhite(image.bitmap.data);
  for (let scale = Math.min(1, side / Math.max(width, height)); ; scale = 0.75) {
    const scaled = (length: number): number => Math.max(1, Math.round(length * scale));
    if (scale < 1) image.resize({ w: scaled(image.width), h: scaled(image.height) });
    // A new image has none of the old one's metadata, such as where a photo was taken.
    const bare = Jimp.fromBitmap(image.bitmap);
    for (const type of mime_type === "image/jpeg" ? ["image/jpeg"] : ["image/png", "image/jpeg"]) {
      const saved = await (type === "image/png" ? bare.getBuffer(type) : bare.getBuffer("image/jpeg", { quality: 80 }));
      if (saved.length <= mostBytes)
        return { mime_type: type, base64: saved.toString("base64"), width: image.width, height: image.height };
    }
  }
}
