import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { digestOf } from "../core/digest.ts";
import { loadDocument } from "../core/document/index.ts";

const Delivery = z.object({ at: z.number(), failure: z.string().nullable() });
export type Delivery = z.infer<typeof Delivery>;

/** On disk, so that Settings can show what became of a message from cron. */
const fileOf = (home: string, url: string): string => join(home, "webhooks", `${digestOf(url).slice(0, 16)}.json`);

export function lastDelivery(home: string, url: string): Delivery | null {
  const read = loadDocument(fileOf(home, url), Delivery);
  return read.ok ? read.value : null;
}

export async function noteDelivery(home: string, url: string, failure: string | null): Promise<Delivery> {
  const [file, delivery] = [fileOf(home, url), { at: Date.now(), failure }];
  await mkdir(dirname(file), { recursive: true, mode: 0o700 })
    .then(() => writeFile(file, JSON.stringify(delivery)))
    // A full disk must not keep the next message from going out.
    .catch(() => {});
  return delivery;
}
