import { isUtf8 } from "node:buffer";
import { keptPictures } from "../../tools/pictures.ts";
import { looksSecret } from "../../workspace/secrets.ts";
import type { State } from "../../workspace/snapshots/entry.ts";
import type { Store } from "../../workspace/snapshots/store.ts";

const MOST_BYTES = { text: 1_000_000, picture: 3_000_000 };

/** One side of a change, for a person to see. `words` stand in for what is not shown. */
export type Content = { mode: number | null } & ({ text: string } | { picture: string } | { words: string });

export function contentOf(store: Store, path: string, state: State): Content | null {
  if (!state) return null;
  const { kind, size, hash, target } = state;
  const mode = kind === "link" ? null : state.mode;
  const bytes = `${size.toLocaleString("en-US")} bytes`;
  if (kind === "link") return { mode, words: `A link to ${target}` };
  if (kind !== "file")
    return { mode, words: { folder: "A folder", git: "A git folder", other: "A socket or a pipe" }[kind] };
  if (looksSecret(path)) return { mode, words: "It looks secret, so it is not shown" };
  if (!hash) return { mode, words: `${bytes}, of which no copy was kept` };
  if (size > MOST_BYTES.picture) return { mode, words: `${bytes}, too large to show` };
  const data = Buffer.concat([...store.content(state)]);
  const isText = isUtf8(data) && !data.includes(0);
  if (isText)
    return size > MOST_BYTES.text ? { mode, words: `${bytes}, too large to show` } : { mode, text: data.toString() };
  const [picture] = keptPictures([data.toString("base64")]);
  return picture && "base64" in picture
    ? { mode, picture: `data:${picture.mime_type};base64,${picture.base64}` }
    : { mode, words: `${bytes}, not text` };
}
