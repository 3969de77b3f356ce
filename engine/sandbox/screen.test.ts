import { afterAll, expect, test } from "vitest";
import { Screener } from "./screen.ts";

const screener = new Screener();
afterAll(() => screener.close());
const rulesBroken = async (code, syntax) => (await screener.screen(code, syntax)).map(({ rule }) => rule);

const EXTENDED_ONLY = [
  ["class Box:\n    pass", "class"],
  ["with x as y:\n    pass", "with"],
  ["def f():\n    global n", "global"],
  ["@wrap\ndef f():\n    pass", "decorator"],
  ["import dataclasses", "import"],
];
const NEVER = [
  ["import os", "import"],
  ["from os.path import join", "import"],
  ["from . import x", "import"],
  ...["exec", "eval", "open", "getattr", "compile", "__import__", "globals", "input"].map((name) => [
    `${name}("x")`,
    "name",
  ]),
  ["ｅｖａｌ('1')", "name"],
  ["def f(eval):\n    pass", "name"],
  ["print(__builtins__)", "private_name"],
  ["import math as __m", "private_name"],
  ["().__class__", "private_attribute"],
  ["random._os", "private_attribute"],
  ['f"{x.__dict__}"', "private_attribute"],
  ["(x for x in y).gi_frame", "frame_attribute"],
  ["async def f():\n    pass", "construct"],
  ["print(", "syntax_error"],
  ["return 1", "syntax_error"],
  ["x = '\0'", "syntax_error"],
];

test.each([...EXTENDED_ONLY, ...NEVER, ["_secret = 1", "private_name"], ["x = __name__", "private_name"]])(
  "refuses %j",
  async (code, rule) => {
    expect(await rulesBroken(code)).toEqual([rule]);
  },
);

test.each(NEVER)("the extended syntax still refuses %j", async (code, rule) => {
  expect(await rulesBroken(code, "extended")).toEqual([rule]);
});

test.each([
  ...EXTENDED_ONLY.map(([code]) => code),
  "class A(B):\n    def __init__(self):\n        super().__init__()\n        self._n = 1",
])("the extended syntax accepts %j", async (code) => {
  expect(await rulesBroken(code, "extended")).toEqual([]);
});

test("match is refused by default, and its patterns cannot fetch private attributes", async () => {
  const code = "match x:\n    case int(__class__=c):\n        pass";
  const [first, ...rest] = await rulesBroken(code);
  // Python 3.9 has no match statement.
  expect([first, ...rest]).toEqual(first === "syntax_error" ? [first] : ["match", "private_attribute"]);
  expect(await rulesBroken(code, "extended")).toHaveLength(1);
});

test.each([
  "for _ in range(3): assert True",
  "x: int = (y := 2)\ndel x",
  "def f():\n    n = 0\n    def g():\n        nonlocal n\n        yield from [n]",
  'if __name__ == "__main__":\n    print(1)',
  "from __future__ import annotations\nfrom typing import List\nimport re, collections.abc\nre.compile('a')",
  "def f(input):\n    return input\nf(input=1)",
])("accepts %j", async (code) => {
  expect(await rulesBroken(code)).toEqual([]);
});

test("every offence is reported at once, with its span in UTF-16 units and an alternative", async () => {
  expect(await screener.screen('import os\r\ns = "é😀"; s.__len__; open(s)')).toMatchObject([
    { line: 1, column: 1, end_column: 10, message: expect.stringContaining("not allowed") },
    { line: 2, column: 14, end_column: 21 },
    { line: 2, column: 23, end_column: 27, alternative: expect.stringContaining("final_answer") },
  ]);
});
