import { expect, test } from "vitest";
import { Sandbox } from "../engine/sandbox/sandbox.ts";
import { CODE_TASKS, isRight } from "./tasks.ts";

test("each code task's answer is what its solution gives", async () => {
  const sandbox = await Sandbox.open({ variables: Object.assign({}, ...CODE_TASKS.map(({ inputs }) => inputs)) });
  for (const { task, solution, answer } of CODE_TASKS) {
    const { stdout } = await sandbox.run(`import math, datetime\nprint(${solution})`, { timeoutS: 30 });
    expect(isRight(stdout, answer), task).toBe(true);
  }
  await sandbox.close();
});

test("a wrong answer is not taken for a right one", () => {
  expect([isRight("45, or perhaps 46", 45), isRight("", 0), isRight("It is the word sat", "the")]).toEqual([
    false,
    false,
    false,
  ]);
});
