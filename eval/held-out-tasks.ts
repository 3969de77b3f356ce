// Model-labelled. No prompt has been mended on these: read the replies to CODE_TASKS for that, and not to these.
import type { CodeTask } from "./tasks.ts";

const MARKS = "pupil,mark\nAda,71\nBo,58\nCai,93\nDev,64\nEli,84\n";
const CHORES = "done: dishes\ntodo: laundry\ndone: shopping\ntodo: bins\ntodo: windows\n";
const HEIGHTS = "[172, 181, 165, 190, 177]";
const SAYING = "many hands make light work of heavy loads";
const MARK_ROWS = "[row.split(',') for row in marks.split()[1:]]";

export const HELD_OUT_TASKS: CodeTask[] = [
  { task: "What is 9412 minus 5877?", answer: 3535, solution: "9412 - 5877" },
  { task: "What is the remainder when 123456 is divided by 97?", answer: 72, solution: "123456 % 97" },
  { task: "What is the sum of the odd numbers below 60?", answer: 900, solution: "sum(range(1, 60, 2))" },
  { task: "What is the product of 6, 14 and 23?", answer: 1932, solution: "6 * 14 * 23" },
  { task: "In how many orders can 7 books stand on a shelf?", answer: 5040, solution: "math.factorial(7)" },
  { task: "What is the cube of 37?", answer: 50653, solution: "37 ** 3" },
  { task: "How many ones are in the binary form of 1000?", answer: 6, solution: "bin(1000).count('1')" },
  {
    task: "What is the smallest prime number greater than 200?",
    answer: 211,
    solution: "min(n for n in range(201, 300) if all(n % d for d in range(2, n)))",
  },
  { task: "How many seconds are in 3 days and 5 hours?", answer: 277200, solution: "(3 * 24 + 5) * 3600" },
  { task: "A bill of 240 gets a tip of 12.5 percent. What is the total?", answer: 270, solution: "240 * 1.125" },
  { task: "Five pens cost 35. What do 13 pens cost?", answer: 91, solution: "35 / 5 * 13" },
  {
    task: "What is the difference between the largest and the smallest of 62, 17, 95, 40 and 23?",
    answer: 78,
    solution: "95 - 17",
  },
  { task: "How many different letters are in 'abracadabra'?", answer: 5, solution: "len(set('abracadabra'))" },
  {
    task: "In which month is the date 100 days after 2027-02-10? Give its name.",
    answer: "may",
    solution: "(datetime.date(2027, 2, 10) + datetime.timedelta(100)).strftime('%B')",
  },
  {
    task: "Which word of the variable saying comes first in the alphabet?",
    inputs: { saying: SAYING },
    answer: "hands",
    solution: "min(saying.split())",
  },
  {
    task: "How many lines of the variable chores contain todo?",
    inputs: { chores: CHORES },
    answer: 3,
    solution: "chores.count('todo')",
  },
  {
    task: "The variable heights holds a JSON list. What is its largest number?",
    inputs: { heights: HEIGHTS },
    answer: 190,
    solution: "max(json.loads(heights))",
  },
  {
    task: "What is the median of the mark column in the CSV text in the variable marks?",
    inputs: { marks: MARKS },
    answer: 71,
    solution: `sorted(int(mark) for pupil, mark in ${MARK_ROWS})[2]`,
  },
  {
    task: "In the CSV text in the variable marks, how many pupils have a mark above 70?",
    inputs: { marks: MARKS },
    answer: 3,
    solution: `sum(int(mark) > 70 for pupil, mark in ${MARK_ROWS})`,
  },
  {
    task: "What is the mark of Dev in the CSV text in the variable marks?",
    inputs: { marks: MARKS },
    answer: 64,
    solution: `dict(${MARK_ROWS})['Dev']`,
  },
];
