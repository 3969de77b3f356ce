import { Environment } from "@marcbachmann/cel-js";
import { messageOf } from "../../core/halt.ts";

/** What a rule's `when` and `sum` can read. */
export type Variables = {
  args: Record<string, unknown>;
  tool: string;
  effect: string;
  source: string;
  undoable: boolean;
};

export interface Expression {
  evaluate(variables: Variables): unknown;
  readsArguments: boolean;
  /** An upper bound on its work, in steps, for arguments of this many characters. */
  cost(size: number): number;
}

/** Calls that take one pass over a value at most. */
const LINEAR = new Set([
  "has",
  "size",
  "startsWith",
  "endsWith",
  "contains",
  "lowerAscii",
  "upperAscii",
  "trim",
  "type",
]);

const LOOPS = new Set(["all", "exists", "exists_one"]);

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
};

function newEnvironment(): Environment {
  const made = new Environment({ homogeneousAggregateLiterals: false, limits: { maxDepth: 50 } })
    .registerVariable("args", "map")
    .registerVariable("tool", "string")
    .registerVariable("effect", "string")
    .registerVariable("source", "string")
    .registerVariable("undoable", "bool");
  // Every JSON number is a double, and CEL itself would fail on `args.amount * 2`.
  for (const [sign, apply] of Object.entries(ARITHMETIC))
    for (const pair of [`double ${sign} int`, `int ${sign} double`])
      made.registerOperator(`${pair}: double`, (a: number | bigint, b: number | bigint) => apply(Number(a), Number(b)));
  return made;
}

let shared: Environment | undefined;

function environment(): Environment {
  shared ??= newEnvironment();
  return shared;
}

/** A pattern with no group or choice backtracks once for each repetition, at each place where it may start. */
function degreeOfPattern(node: unknown): number {
  const { op, args: pattern } = Object(node) as { op?: string; args?: unknown };
  if (op !== "value" || typeof pattern !== "string" || /[(|]/.test(pattern)) return Infinity;
  return pattern.match(/[*+?{]/g)?.length ?? 0;
}

/** How many loops over its input may lie within each other, beyond the one pass that any expression may make. */
function degreeOf(node: unknown): number {
  if (Array.isArray(node)) return Math.max(0, ...node.map(degreeOf));
  const { op, args } = Object(node) as { op?: string; args?: unknown[] };
  if (op === undefined || op === "value") return 0;
  const name = op === "call" || op === "rcall" ? String(args?.[0]) : null;
  if (name === null || LINEAR.has(name)) return degreeOf(args);
  if (name === "matches" && op === "rcall") return degreeOf(args) + degreeOfPattern(Object(args?.[2])[0]);
  return LOOPS.has(name) ? degreeOf(args) + 1 : Infinity;
}

/** The library's messages go on to quote the expression over several lines. */
export const briefly = (error: unknown): string => (messageOf(error).split("\n", 1)[0] ?? "").slice(0, 200);

/** Why this is not a CEL expression of the wanted kind, or null when it is one. */
export function expressionFault(text: string, wanted: "condition" | "number"): string | null {
  const { valid, type, error } = environment().check(text);
  if (!valid)
    return `is not a valid expression (${briefly(error)}); it can read args, tool, effect, source and undoable`;
  const fitting = wanted === "condition" ? ["bool", "dyn"] : ["int", "uint", "double", "dyn"];
  return fitting.includes(String(type)) ? null : `must give ${wanted === "number" ? "a number" : "true or false"}`;
}

export function compileExpression(text: string): Expression {
  const parsed = environment().parse(text);
  const degree = degreeOf(parsed.ast) + 1;
  return {
    evaluate: parsed,
    readsArguments: text.includes("args"),
    cost: (size) => (degree === 1 ? size + text.length : (size + text.length) ** degree),
  };
}
