import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../../../testing/temp-dir.ts";
import { readRows } from "./rows.ts";

const read = (content) => readRows(join(tempDir({ "a.csv": content }), "a.csv"));
const ROWS = [
  { Name: "Zoë", Note: "two\nlines", Amount: "1,50" },
  { Name: 'say "hi"', Note: "a;b", Amount: "007" },
];

test.each([
  ["clean", 'Name,Note,Amount\nZoë,"two\nlines","1,50"\n"say ""hi""",a;b,007\n'],
  ["from Excel", '\ufeffName;Note;Amount\r\nZoë;"two\r\nlines";1,50\r\n;;\r\n\r\n"say ""hi""";"a;b";007\r\n;;\r\n'],
  ["with spaces after its commas", 'Name, Note, Amount\nZoë, "two\nlines", "1,50"\nsay "hi", a;b, 007\n'],
  ["with sep=", 'sep=|\nName|Note|Amount\nZoë|"two\nlines"|1,50\nsay "hi"|a;b|007'],
  [
    "with tabs, blank lines first and an empty column",
    '\n\nName\t Note\tAmount\t\nZoë\t"two\nlines"\t1,50\t\nsay "hi"\ta;b\t007\t\n',
  ],
])("a file %s gives the same rows", (_, content) => {
  expect(read(content).value).toEqual(ROWS);
});

test.each([
  ["a,b\n1,2\n\n1,2,3\n", 4, "cell 3 has no column's name"],
  ['a,b\n"x\ny",2\n1\n', 4, "1 of the 2 columns"],
  ["Orders for March\n\na,b\n1,2\n", 3, "from line 1: remove any title"],
  ["invoice,date,amount\nA,1/2,10\nB,1/3,5\n\nTotal:,,15\n", 5, "looks like a total"],
  ["a,a\n1,2\n", 1, "two columns are called a"],
  ["a,b;c\n1,2;3\n", 1, "as many commas as semicolons"],
  ['a,b\n1,"2\n', 2, "never closed"],
  [Buffer.from("a\nZo\xeb\n", "latin1"), 2, "not UTF-8"],
  [`a\n${"1\n".repeat(100_001)}`, null, "limit of 100000"],
])("fault %# is refused with its line", (content, line, words) => {
  expect(read(content).problems).toMatchObject([{ line, message: expect.stringContaining(words) }]);
});

test("an empty cell between tabs keeps its column", () => {
  expect(read("a\tb\tc\n\t\t3\n1\t \t3\n").value).toEqual([
    { a: "", b: "", c: "3" },
    { a: "1", b: "", c: "3" },
  ]);
});

test.each(["Alder,paper,1\nTotal,fuel,2", "Total,,2\nAlder,,1", "Total,,2"])(
  "a supplier called Total is an item: %j",
  (rows) => {
    expect(read(`supplier,for,amount\n${rows}`).value).toHaveLength(rows.split("\n").length);
  },
);
