// Model-labelled. No prompt has been mended on these: read the replies to CODE_TASKS for that, and not to these.
import type { CodeTask } from "./tasks.ts";

const TRIPS = "city,km\nOslo,120\nLima,45\nPune,300\nOslo,80\nGent,15\n";
const LOG = "INFO start\nERROR disk\nINFO retry\nERROR disk\nWARN slow\nERROR net\n";
const STOCK = '{"bolts": 40, "nuts": 75, "washers": 12}';
const LINE = "a stitch in time saves nine";
const TRIP_ROWS = "[row.split(',') for row in trips.split()[1:]]";

export const HELD_OUT_TASKS: CodeTask[] = [
  { task: "What is 8128 divided by 127?", answer: 64, solution: "8128 / 127" },
  { task: "What is the remainder of 7 to the power 30 divided by 11?", answer: 1, solution: "pow(7, 30, 11)" },
  { task: "What is the sum of the even numbers from 2 to 90?", answer: 2070, solution: "sum(range(2, 91, 2))" },
  { task: "What is the least common multiple of 84 and 90?", answer: 1260, solution: "math.lcm(84, 90)" },
  { task: "In how many ways can 3 of 12 people be chosen?", answer: 220, solution: "math.comb(12, 3)" },
  { task: "What is the square root of 15129?", answer: 123, solution: "math.isqrt(15129)" },
  { task: "How many digits does 3 to the power 50 have?", answer: 24, solution: "len(str(3 ** 50))" },
  {
    task: "How many divisors does 360 have, counting 1 and 360?",
    answer: 24,
    solution: "sum(360 % d == 0 for d in range(1, 361))",
  },
  { task: "What is the hexadecimal number 2F3 in decimal?", answer: 755, solution: "0x2F3" },
  { task: "What is 95 degrees Fahrenheit in Celsius?", answer: 35, solution: "(95 - 32) * 5 / 9" },
  { task: "A train goes 210 km in 2.5 hours. What is its speed in km per hour?", answer: 84, solution: "210 / 2.5" },
  {
    task: "What is the second largest of 31, 8, 57, 44 and 19?",
    answer: 44,
    solution: "sorted([31, 8, 57, 44, 19])[-2]",
  },
  {
    task: "How many vowels are in 'oversight and approval'?",
    answer: 7,
    solution: "sum(c in 'aeiou' for c in 'oversight and approval')",
  },
  {
    task: "Which day of the week is 2027-07-04?",
    answer: "sunday",
    solution: "datetime.date(2027, 7, 4).strftime('%A')",
  },
  {
    task: "Which is the longest word in the variable line?",
    inputs: { line: LINE },
    answer: "stitch",
    solution: "max(line.split(), key=len)",
  },
  {
    task: "How many lines of the variable log start with ERROR?",
    inputs: { log: LOG },
    answer: 3,
    solution: "log.count('ERROR')",
  },
  {
    task: "The variable stock holds JSON text. What is the sum of its values?",
    inputs: { stock: STOCK },
    answer: 127,
    solution: "sum(json.loads(stock).values())",
  },
  {
    task: "What is the mean of the km column in the CSV text in the variable trips?",
    inputs: { trips: TRIPS },
    answer: 112,
    solution: `sum(int(km) for city, km in ${TRIP_ROWS}) / 5`,
  },
  {
    task: "In the CSV text in the variable trips, how many km do the rows for Oslo add up to?",
    inputs: { trips: TRIPS },
    answer: 200,
    solution: `sum(int(km) for city, km in ${TRIP_ROWS} if city == 'Oslo')`,
  },
  {
    task: "Which city has the fewest km in the CSV text in the variable trips?",
    inputs: { trips: TRIPS },
    answer: "gent",
    solution: `min(${TRIP_ROWS}, key=lambda row: int(row[1]))[0]`,
  },
];
