// Makes the pictures in docs/images. With a folder as its argument, it puts every screen there, in both themes and sizes.
// A second argument is a pattern for the names of the screens that are wanted.
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import type { Page } from "@playwright/test";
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
  changes: "light",
  chart: "light",
  batch: "light",
  "claude-code": "dark",
};
const TALLER: Record<string, number> = { chart: 1020, batch: 940, "claude-code": 900 };
const EVERY_LOOK: Look[] = [
  ["light", 900, 600],
  ["dark", 900, 600],
  ["light", 1360, 820],
  ["dark", 1360, 820],
];
/** An approval card's buttons are disabled for half a second after it moves. */
const SETTLE_MS = 800;

/** Keeps this machine's folders and account out of a picture. Returns all the text that is then shown. */
function rename(page: Page, names: [from: string, to: string][]): Promise<string> {
  return page.evaluate(`{
    const renamed = (text) => ${JSON.stringify(names)}.reduce((text, [from, to]) => text.replaceAll(from, to), text);
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) texts.currentNode.data = renamed(texts.currentNode.data);
    const fields = [...document.querySelectorAll("input")];
    for (const field of fields) field.value = renamed(field.value);
    [document.body.innerText, ...fields.map(({ value }) => value)].join("\\n");
  }`);
}

const [folder, wanted = ""] = process.argv.slice(2);
await tour(
  async (name, { page, resize }, { home, work }) => {
    if (!new RegExp(wanted).test(name)) return;
    const inDocs = IN_DOCS[name];
    for (const [theme, width, height] of folder
      ? EVERY_LOOK
      : inDocs
        ? [[inDocs, 1360, TALLER[name] ?? 820] as Look]
        : []) {
      await page.emulateMedia({ colorScheme: theme });
      await resize(width, height);
      await page.mouse.move(0, 0);
      await page.waitForTimeout(SETTLE_MS);
      const shown = await rename(page, [
        [home, "~/.holdpoint"],
        [work, "~/work"],
        [`by ${userInfo().username}`, "by sam"],
        [`${userInfo().username} pressed`, "sam pressed"],
      ]);
      const stray = shown
        .split("\n")
        .find((line) => line.includes(ROOT) || line.includes(join(tmpdir(), "holdpoint-")));
      if (stray && !folder) throw new Error(`${name} shows a path of this machine: ${stray}`);
      await page.screenshot({
        path: folder ? join(folder, `${name}-${theme}-${width}.png`) : join(ROOT, "docs", "images", `${name}.png`),
      });
    }
  },
  { withJobs: true },
).finally(removeTempDirs);
