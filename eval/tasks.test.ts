import { expect, test } from "vitest";
import { Sandbox } from "../engine/sandbox/sandbox.ts";
import { HELD_OUT_TASKS } from "./held-out-tasks.ts";
import { CODE_TASKS, isRight } from "./tasks.ts";

test("each code task's answer is what its solution gives", async () => {
  const tasks = [...CODE_TASKS, ...HELD_OUT_TASKS];
  const sandbox = await Sandbox.open({ variables: Object.assign({}, ...tasks.map(({ inputs }) => inputs)) });
  for (const { task, solution, answer } of tasks) {
    const { stdout } = await sandbox.run(`import math, datetime, json\nprint(${solution})`, { timeoutS: 30 });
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
