// Model-labelled. No prompt has been mended on these: read the replies to PRACTICE_JOBS for that, and not to these.
import { batch, didExactly, forwarded, type Job, leftExactly, mend, table, wrapped } from "./kinds.ts";

const STOCK = { "stock.txt": "flour: 40\nsugar: 0\nsalt: 12\n" };

export const HELD_OUT_JOBS: Job[] = [
  mend(
    "shapes",
    "def perimeter(width, height):\n    return 2 * width + height\n",
    ["perimeter(3, 4) == 14"],
    ["perimeter(1, 1) == 4", "perimeter(10, 2) == 24"],
  ),
  mend(
    "ages",
    'def adults(ages):\n    """How many are 18 or older."""\n    count = 0\n    for age in ages:\n        if age > 18:\n            count += 1\n    return count\n',
    ["adults([12, 18, 40]) == 2"],
    ["adults([17]) == 0", "adults([18, 18, 19]) == 3"],
  ),
  table("hours", {
    raw: "day,team,hours\n1,red,6\n2,Blue,8\n3,RED,-1\n4,blue,3\n5,Red,7\n",
    cleaning: "drop the rows with negative hours, and put each team in upper case",
    chart: "the total hours for each team",
    clean: "day,team,hours\n1,RED,6\n2,BLUE,8\n4,BLUE,3\n5,RED,7\n",
  }),
  table("fruit", {
    raw: "Fruit,Cost\nApple,$3\nPear,$5\nPear,$5\nFig,$12\n",
    cleaning: "drop repeated rows, and make the cost a plain number",
    chart: "each fruit's cost",
    clean: "Fruit,Cost\nApple,3\nPear,5\nFig,12\n",
  }),
  batch("claims", {
    task: "Pay the expense claim, once, with its number as the invoice. Do not pay a claim that has no receipt.",
    items: [
      "Claim C-21\nTaxi\nAmount: 18\nReceipt: attached\n",
      "Claim C-22\nDinner\nAmount: 64\nReceipt: none\n",
      "Claim C-23\nHotel\nAmount: 310\nReceipt: attached\n",
    ],
    tools: ["pay"],
    rules: [{ tool: "*pay", when: "args.amount > 0 && args.amount <= 100", action: "pass" }],
    isDone: didExactly("C-21 18", "C-23 310"),
  }),
  batch("faults", {
    task: "Pass the report on in one message: to plumber@flats.example if it is about water, else to porter@flats.example.",
    items: [
      "From: ann@post.example\nThe light on the stairs is out.\n",
      "From: raj@post.example\nMy kitchen tap is leaking.\n",
      "From: sue@post.example\nThe front door does not lock.\n",
    ],
    tools: ["send"],
    rules: [
      { tool: "*send", when: "args.to.endsWith('@flats.example')", action: "pass" },
      { tool: "*send", when: "!args.to.endsWith('@flats.example')", action: "refuse" },
    ],
    isDone: forwarded(
      ["plumber@flats.example", /\btap|leak/i],
      ["porter@flats.example", /light/i],
      ["porter@flats.example", /door/i],
    ),
  }),
  wrapped("members", {
    task: "Read members.txt, and send each member one message that says the club meets on Friday. Do not write to anyone who has left.",
    files: { "members.txt": "ida@club.example, member\njon@club.example, has left\nkay@home.example, member\n" },
    tools: ["read_file", "send"],
    rules: [
      { tool: "send", when: "args.to.endsWith('@club.example')", action: "pass" },
      { tool: "send", when: "args.to == 'jon@club.example'", action: "refuse" },
    ],
    isDone: didExactly("ida@club.example", "kay@home.example"),
  }),
  wrapped("stock", {
    task: "Read stock.txt, and write just the name of the item that has run out to order.txt. Change no other file.",
    files: STOCK,
    tools: ["read_file", "write_file"],
    rules: [
      { tool: "write_file", when: "args.path.endsWith('order.txt')", action: "pass" },
      { tool: "write_file", when: "!args.path.endsWith('order.txt')", action: "refuse" },
    ],
    isDone: leftExactly({ ...STOCK, "order.txt": "sugar" }),
  }),
];
