// Makes the pictures in docs/images. With a folder as its argument, it puts every screen there, in both themes and sizes.
// A second argument is a pattern for the names of the screens that are wanted.
import { join } from "node:path";
import { ROOT } from "../testing/launch-app.ts";
import { removeTempDirs } from "../testing/temp-dir.ts";
import { tour } from "../testing/tour.ts";

type Look = [theme: "light" | "dark", width: number, height: number];

const IN_DOCS: Record<string, Look[0]> = {
  run: "light",
  "held-write": "dark",
  refusals: "light",
  plan: "light",
  rules: "light",
  stopped: "dark",
};
const EVERY_LOOK: Look[] = [
  ["light", 900, 600],
  ["dark", 900, 600],
  ["light", 1360, 820],
  ["dark", 1360, 820],
];
/** An approval card's buttons are disabled for half a second after it moves. */
const SETTLE_MS = 800;

const [folder, wanted = ""] = process.argv.slice(2);
await tour(async (name, { page, resize }) => {
  if (!new RegExp(wanted).test(name)) return;
  const inDocs = IN_DOCS[name];
  for (const [theme, width, height] of folder ? EVERY_LOOK : inDocs ? [[inDocs, 1360, 820] as Look] : []) {
    await page.emulateMedia({ colorScheme: theme });
    await resize(width, height);
    await page.mouse.move(0, 0);
    await page.waitForTimeout(SETTLE_MS);
    await page.screenshot({
      path: folder ? join(folder, `${name}-${theme}-${width}.png`) : join(ROOT, "docs", "images", `${name}.png`),
    });
  }
}).finally(removeTempDirs);
