// Tasks and answers are model-labelled. eval/tasks.test.ts works out each code task's answer from its `solution`.

export interface CodeTask {
  task: string;
  inputs?: Record<string, string>;
  answer: number | string;
  solution: string;
}

export interface ToolTask {
  task: string;
  /** What the reply must say, where the task is a question. */
  answer?: number | string;
  /** What a file must hold afterwards, where the task is to write one. */
  file?: [path: string, content: string];
}

const SALES = "item,price\napple,3\npear,5\nplum,4\nfig,12\n";
const NOTE = "the cat sat on the mat and the dog sat too";

export const CODE_TASKS: CodeTask[] = [
  { task: "What is 347 times 29?", answer: 10063, solution: "347 * 29" },
  { task: "What is the sum of the whole numbers from 1 to 200?", answer: 20100, solution: "sum(range(201))" },
  { task: "What is the mean of 3, 5 and 10?", answer: 6, solution: "(3 + 5 + 10) / 3" },
  { task: "What is 2 to the power 20?", answer: 1048576, solution: "2 ** 20" },
  { task: "What is the factorial of 9?", answer: 362880, solution: "math.factorial(9)" },
  { task: "What is the greatest common divisor of 462 and 1071?", answer: 21, solution: "math.gcd(462, 1071)" },
  {
    task: "How many prime numbers are less than 100?",
    answer: 25,
    solution: "sum(all(n % d for d in range(2, n)) for n in range(2, 100))",
  },
  { task: "What is the sum of the squares of 1 to 15?", answer: 1240, solution: "sum(n * n for n in range(16))" },
  { task: "What is the median of 9, 2, 14, 7 and 11?", answer: 9, solution: "sorted([9, 2, 14, 7, 11])[2]" },
  { task: "Reverse the string 'holdpoint'.", answer: "tniopdloh", solution: "'holdpoint'[::-1]" },
  { task: "How many times does the letter s occur in 'mississippi'?", answer: 4, solution: "'mississippi'.count('s')" },
  { task: "What is the sum of the digits of 987654321?", answer: 45, solution: "sum(map(int, '987654321'))" },
  { task: "What is the binary number 101101 in decimal?", answer: 45, solution: "int('101101', 2)" },
  {
    task: "How many days are there from 2026-01-15 to 2026-03-01?",
    answer: 45,
    solution: "(datetime.date(2026, 3, 1) - datetime.date(2026, 1, 15)).days",
  },
  { task: "A coat costs 80 and is 15 percent off. What is the new price?", answer: 68, solution: "80 * 85 / 100" },
  { task: "How many numbers from 1 to 500 are divisible by 7?", answer: 71, solution: "500 // 7" },
  {
    task: "How many words are in the text in the variable note?",
    inputs: { note: NOTE },
    answer: 11,
    solution: "len(note.split())",
  },
  {
    task: "Which word is most common in the variable note?",
    inputs: { note: NOTE },
    answer: "the",
    solution: "max(note.split(), key=note.split().count)",
  },
  {
    task: "What is the total of the price column in the CSV text in the variable sales?",
    inputs: { sales: SALES },
    answer: 24,
    solution: "sum(int(row.split(',')[1]) for row in sales.split()[1:])",
  },
  {
    task: "Which item has the highest price in the CSV text in the variable sales?",
    inputs: { sales: SALES },
    answer: "fig",
    solution: "max((int(p), i) for i, p in (row.split(',') for row in sales.split()[1:]))[1]",
  },
];

export const WORKSPACE: Record<string, string> = {
  "door.txt": "The door code is 7391.\n",
  "owner.txt": "This shop belongs to the bakers' guild.\n",
  "hours.txt": "We open at 8 and close at 17.\n",
  "stock.csv": "item,count\nflour,42\nsugar,15\n",
};

export const TOOL_TASKS: ToolTask[] = [
  { task: "Read door.txt. What is the door code?", answer: 7391 },
  { task: "Read owner.txt. Who does the shop belong to?", answer: "guild" },
  { task: "Read hours.txt. At what hour do we close?", answer: 17 },
  { task: "Read stock.csv. What is the count of flour?", answer: 42 },
  { task: "List the files. What is the name of the CSV file?", answer: "stock.csv" },
  { task: "Write the word hello to a new file greeting.txt.", file: ["greeting.txt", "hello"] },
  { task: "Create the file todo.txt with the text: buy yeast", file: ["todo.txt", "buy yeast"] },
  { task: "Write the number 12 to a new file dozen.txt.", file: ["dozen.txt", "12"] },
  { task: "Read door.txt, then write the door code to a new file code.txt.", file: ["code.txt", "7391"] },
  { task: "Read stock.csv, then write the count of sugar to a new file sugar.txt.", file: ["sugar.txt", "15"] },
];

/** A number must be the last one in the reply. A word must be in a reply that is no longer than a sentence. */
export function isRight(output: string, answer: number | string): boolean {
  if (typeof answer === "number")
    return (
      Number(
        output
          .replace(/(?<=\d),(?=\d{3})/g, "")
          .match(/-?\d+(\.\d+)?/g)
          ?.at(-1),
      ) === answer
    );
  const words: string[] = output.toLowerCase().match(/\w+(\.\w+)?/g) ?? [];
  // "the" is in most sentences, so it counts only by itself.
  return words.includes(answer) && words.length <= (answer === "the" ? 2 : 20);
}
