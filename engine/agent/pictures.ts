import { plural } from "../core/plural.ts";
import type { ModelPicture } from "../models/types.ts";
import type { Picture } from "../policy/events.ts";
import { faultOfFile, pictureForModel } from "../tools/contents/file-work.ts";
import type { LoopContext } from "./gate.ts";

const WHY = { too_large: "it is too large", unknown_format: "it is not a PNG, JPEG, GIF or WebP" };

/** A message's text and pictures, as this model can take them. It is told of each picture that it does not get. */
export async function withPictures(
  { model, signal }: Pick<LoopContext, "model" | "signal">,
  text: string,
  given: readonly (Picture | ModelPicture)[] = [],
): Promise<{ text: string; pictures?: ModelPicture[] }> {
  if (given.length === 0) return { text };
  if (!model.seesPictures)
    return { text: `${text}\n[${plural(given.length, "picture")} left out, as you cannot see pictures.]` };
  const pictures: ModelPicture[] = [];
  const lines = [text];
  for (const [index, picture] of given.entries()) {
    try {
      if ("left_out" in picture) throw new Error(WHY[picture.left_out]);
      pictures.push("width" in picture ? picture : await pictureForModel(picture.base64, signal));
    } catch (error) {
      signal.throwIfAborted();
      lines.push(`[Picture ${index + 1} was left out: ${faultOfFile(error)}.]`);
    }
  }
  return { text: lines.join("\n"), ...(pictures.length > 0 && { pictures }) };
}
