import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { fileToolsOn } from "../../../testing/file-tools.ts";
import { sample } from "../../../testing/samples.ts";
import { tempDir } from "../../../testing/temp-dir.ts";

const FILES = {
  "a.py": "\ufeffimport os\r\ntotal(1)\r\n",
  "src/deep/b.ts": "const Total = 2",
  "wide.txt": Buffer.from("\ufefftotal", "utf16le"),
  "data.bin": "total\0",
  ".env": "total=CANARY",
  ".git/config": "total CANARY",
  "src/.git/config": "total CANARY",
  "node_modules/x/index.js": "total",
  "env/pyvenv.cfg": "total",
};

test("a search leaves out secrets, .git, links, binaries and packages, and says so", async () => {
  const tools = fileToolsOn(FILES);
  const outside = tempDir({ "c.txt": "total CANARY" });
  symlinkSync(outside, join(tools.dir, "out"));
  symlinkSync(join(outside, "c.txt"), join(tools.dir, "c.txt"));
  symlinkSync(".env", join(tools.dir, "harmless"));
  const search = (more) => tools.text("search_files", { pattern: "total", ...more });
  expect((await search()).split("\n")).toEqual([
    "a.py:2: total(1)",
    "wide.txt:1: total",
    "[Left out: 1 secret-looking file.]",
    "[Installed packages were left out. To search them, give their path: env, node_modules]",
  ]);
  for (const more of [{ path: ".env" }, { path: "harmless" }, { glob: ".env" }, { glob: ".git/*" }])
    expect(await search(more)).toMatch(/^No match/);
  await expect(search({ path: "out" })).rejects.toThrow("outside the workspace");
  await expect(search({ path: "src/.git" })).rejects.toThrow("never searched");
  await expect(search({ path: "none" })).rejects.toThrow("no such file or folder");
});

test.each([
  [{ pattern: "^import os$" }, "a.py:1: import os"],
  [{ pattern: "total(" }, "a.py:2: total(1)"],
  [{ pattern: "(?i)TOTAL(" }, "a.py:2: total(1)"],
  [{ pattern: "^import \\p{L}+$" }, "a.py:1: import os"],
  [{ pattern: "import\\ os" }, "a.py:1: import os"],
  [{ pattern: "(?i)total", glob: "*.{ts,go}" }, "src/deep/b.ts:1: const Total = 2"],
  [{ pattern: "Total", path: "src", glob: "deep/*" }, "src/deep/b.ts:1: const Total = 2"],
  [{ pattern: "total", path: "node_modules" }, "node_modules/x/index.js:1: total"],
])("%j finds its line", async (args, line) => {
  expect((await fileToolsOn(FILES).text("search_files", args)).split("\n")[0]).toBe(line);
});

test("a search says that it did not look into documents", async () => {
  const tools = fileToolsOn({ "a.pdf": sample("invoice.pdf"), "b.xlsx": sample("sales.xlsx"), "c.zip": "PK\x03\x04" });
  expect(await tools.text("search_files", { pattern: "Invoice" })).toBe(
    "No match.\n[Left out: 2 documents, such as a.pdf. read_file gives a document's text.]",
  );
});

test("a cut result says how to get the rest, and a long line is shown around its match", async () => {
  const tools = fileToolsOn({ a: "hit\n".repeat(101), b: `${"x".repeat(3_000_000)}needle${"y".repeat(1000)}` });
  expect(await tools.text("search_files", { pattern: "hit" })).toMatch(/a:100: hit\n\[There are more.*offset 101\.]$/);
  expect(await tools.text("search_files", { pattern: "hit", offset: 101 })).toBe("a:101: hit");
  expect(await tools.text("search_files", { pattern: "needle" })).toMatch(
    /^b:1: \[from column 2999921] x{80}needley+…$/,
  );
});

test("a pattern that never ends is ended by a kill, with its thread", async () => {
  const kill = new AbortController();
  const searching = fileToolsOn({ a: `${"a".repeat(100)}!` }, kill.signal).run("search_files", { pattern: "^(a+)+$" });
  await sleep(1000);
  kill.abort(new Error("killed"));
  // It settles only once the thread has ended.
  await expect(searching).rejects.toThrow("killed");
});
