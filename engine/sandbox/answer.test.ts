import { expect, onTestFinished, test } from "vitest";
import { Sandbox } from "./sandbox.ts";

const IMPORTS = `from collections import ChainMap, Counter, deque, namedtuple
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
import enum
loop = [1]
loop.append({"again": loop})
deep = []
for n in range(5000): deep = [deep]`;

async function open() {
  const sandbox = await Sandbox.open({ syntax: "extended" });
  onTestFinished(() => sandbox.close());
  const run = (code) => sandbox.run(code, { timeoutS: 30 });
  expect((await run(IMPORTS)).error).toBe(null);
  return run;
}

test.each([
  ["Decimal('98765432109876543.21')", "98765432109876543.21"],
  ["{'sum': [Decimal('0.1000000000000000000001'), Decimal('1e400')]}", '{"sum": [0.1000000000000000000001, 1E+400]}'],
  ["[Decimal('1e-400'), Fraction(-(10**20) - 1, 8)]", "[1E-400, -12500000000000000000.125]"],
  ["Fraction(10**30 + 1)", `1${"0".repeat(29)}1`],
  ["[-(10**5000)]", `[-1${"0".repeat(5000)}]`],
  ["{date(2027, 7, 4): 1, Decimal('1.10'): 2, Fraction(1, 3): 3}", '{"2027-07-04": 1, "1.10": 2, "1/3": 3}'],
  [
    "[deque([1]), range(2), {'a': 1}.keys(), {'a': 1}.values(), ChainMap({'a': 1})]",
    '[[1], [0, 1], ["a"], [1], {"a": 1}]',
  ],
])("the answer %s is exact", async (value, answer) => {
  expect(await (await open())(`final_answer(${value})`)).toMatchObject({ answer });
});

test.each([
  [
    "[Decimal('41.50'), Decimal(5), Fraction(1, 4), 1e22, -0.0, 2**70]",
    "[41.5, 5.0, 0.25, 1e+22, -0.0, 1180591620717411303424]",
  ],
  ["{1: (), 2.5: {}, None: {10, 9}, False: 'é\\n'}", '{"1": [], "2.5": {}, "null": [10, 9], "false": "é\\n"}'],
  ["[date(2027, 7, 4), timedelta(hours=1), 1j, namedtuple('P', 'x')(1)]", '["2027-07-04", "1:00:00", "1j", [1]]'],
  ["[enum.Enum('E', 'a').a, enum.IntEnum('I', 'a').a, Counter('aa')]", '["E.a", 1, {"a": 2}]'],
  ["enum.Enum('S', {'a': 'text'}, type=str).a", "text"],
  ["[[1]] * 2", "[[1], [1]]"],
  ["None", "null"],
  ["'\\ud83d\\ude00'", "😀"],
])("the answer %s has its usual text", async (value, answer) => {
  expect(await (await open())(`final_answer(${value})`)).toMatchObject({ answer });
});

test.each([
  ["{'rows': [1, {'mean': float('nan')}]}", /answer\['rows'\]\[1\]\['mean'\] is nan.*None/],
  ["float('-inf')", /answer is -inf/],
  ["[Decimal('sNaN')]", /answer\[0\] is sNaN/],
  ["{'share': Fraction(1, 3)}", /answer\['share'\] is a fraction.*float\(.*str\(/],
  ["{'a': {1: 'x', '1': 'y'}}", /answer\['a'\] has two keys.*"1"/],
  ["{date(2027, 7, 4): 1, '2027-07-04': 2}", /two keys/],
  ["{(1, 2): 3}", /answer has a tuple as a key.*one string/],
  ["{float('nan'): 3}", /answer has a key that is nan/],
  ["[b'x']", /answer\[0\] is bytes.*decode/],
  ["map(str, [1])", /answer is an iterator.*list\(/],
  ["{'f': len}", /answer\['f'\] is a function/],
  ["[object()]", /answer\[0\] is an object/],
  ["['\\ud83d']", /answer\[0\] holds half of a surrogate pair/],
  ["loop", /answer\[1\]\['again'\] contains itself/],
  ["deep", /nested too deeply/],
])("the answer %s is a step's error, which the next step can mend", async (value, error) => {
  const run = await open();
  expect(await run(`kept = 1\nfinal_answer(${value})`)).toMatchObject({
    status: "error",
    answer: null,
    error: expect.stringMatching(error),
  });
  expect((await run("final_answer(kept)")).answer).toBe("1");
});
