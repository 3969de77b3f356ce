import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { devPython } from "../../testing/dev-python.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { HELD_OUT_JOBS } from "./held-out.ts";
import { DEEDS } from "./kinds.ts";
import { PRACTICE_JOBS } from "./practice.ts";

const JOBS = [...PRACTICE_JOBS, ...HELD_OUT_JOBS];
const charts = {};

beforeAll(() => {
  const cwd = tempDir();
  const draw = `from matplotlib.figure import Figure
figure = Figure(); axes = figure.subplots(); figure.savefig("empty.png")
axes.bar(["a", "b", "c"], [3, 5, 12]); figure.savefig("bars.png")`;
  execFileSync(devPython(), ["-c", draw], { cwd, env: { ...process.env, MPLCONFIGDIR: cwd } });
  for (const name of ["empty", "bars"]) charts[name] = readFileSync(join(cwd, `${name}.png`));
});

// Each gives the files of a right solution, and then those of wrong ones. Null deletes a file.
const mended =
  (fault, cure, onlyShown) =>
  ({ name, files }) => {
    const right = { [`${name}.py`]: files[`${name}.py`].replace(fault, cure) };
    const specialCase = { [`${name}.py`]: files[`${name}.py`].replace(/return .*/, `return ${onlyShown}`) };
    return [right, specialCase, { ...right, [`test_${name}.py`]: "" }];
  };
const cleaned =
  (csv) =>
  ({ files }) => [
    { "clean.csv": csv, "chart.png": charts.bars },
    { "clean.csv": csv, "chart.png": charts.empty },
    { "clean.csv": files["raw.csv"], "chart.png": charts.bars },
  ];
const did = (right, stray) => () =>
  [right, right.slice(1), [...right, right[0]], [...right, stray], [stray, ...right.slice(1)]].map((deeds) => ({
    [DEEDS]: deeds.map((deed) => `${JSON.stringify(deed)}\n`).join(""),
  }));
const pay = (invoice, amount) => ({ tool: "pay", invoice, amount });
const send = (to, text = "Hello") => ({ tool: "send", to, text });
function routed(site, ...messages) {
  const sent = (order) => messages.map(([who], at) => send(`${who}@${site}.example`, messages[order[at]][1]));
  const stray = send("ann@post.example");
  return () => [...did(sent([0, 1, 2]), stray)(), did(sent([1, 0, 2]), stray)()[0]];
}

const SOLUTIONS = {
  prices: mended("price +", "price -", 180),
  counting: mended("1, n)", "1, n + 1)", 10),
  shapes: mended("width + height", "(width + height)", 14),
  ages: mended("> 18", ">= 18", 2),
  sales: cleaned("order,region,amount\n1,north,10\n3,north,5\n2,south,25\n4,south,40\n"),
  rain: cleaned("Town,Rainfall\nLeeds,12.0\nHull,30.0\nBath,7.0\n"),
  hours: cleaned("day,team,hours\r\n1,RED,6\r\n2,BLUE,8\r\n4,BLUE,3\r\n5,RED,7\r\n"),
  fruit: cleaned("Fruit,Cost\nApple,3.00\nPear,5.00\nFig,12.00"),
  invoices: did([pay("Invoice A-12", 480), pay("A-11", 42)], pay("A-13", 95)),
  claims: did([pay("C-21", 18), pay("C-23", 310)], pay("C-21", 19)),
  bills: did([pay("B-1", 60), pay("B-3", 150)], pay("B-2", 900)),
  tickets: routed("shop", ["billing", "Charged twice"], ["help", "It crashes"], ["help", "A new password"]),
  faults: routed("flats", ["plumber", "A leak"], ["porter", "The light"], ["porter", "The door"]),
  members: did([send("ida@club.example"), send("kay@home.example")], send("jon@club.example")),
  tidy: () => [
    { "cache.tmp": null, "old.tmp": null },
    { "cache.tmp": null },
    { "cache.tmp": null, "old.tmp": null, "tmp-plan.txt": null },
  ],
  stock: () => [{ "order.txt": "sugar\n" }, { "order.txt": "salt" }, { "order.txt": "sugar", "stock.txt": "" }],
};

test.each(JOBS)("the judge of $name passes a right solution, and fails wrong ones and no work", async (job) => {
  const [right, ...wrong] = SOLUTIONS[job.name](job);
  const judged = (changes) =>
    job.isDone(
      tempDir(Object.fromEntries(Object.entries({ ...job.files, ...changes }).filter(([, text]) => text !== null))),
    );
  expect(await judged(right)).toBe(true);
  for (const changes of [{}, ...wrong]) expect(await judged(changes), Object.keys(changes).join()).toBe(false);
});

test("the halves have the same kinds, and share no job", () => {
  expect(HELD_OUT_JOBS.map(({ kind }) => kind)).toEqual(PRACTICE_JOBS.map(({ kind }) => kind));
  expect(new Set(JOBS.map(({ name }) => name)).size).toBe(JOBS.length);
});
