import { isAbsolute } from "node:path";
import { z } from "zod";
import { expressionFault } from "./expression.ts";
import { ruleWords } from "./shell/match.ts";

// Rules as a person writes them. `rules.ts` matches them against calls.

const MOST_RULES = 1000;

const text = z.string().trim().min(1).max(2000);
const checked = (faultIn: (value: string) => string | null): typeof text =>
  text.superRefine((value, context) => {
    const message = value === "" || value.length > 2000 ? null : faultIn(value);
    if (message) context.addIssue({ code: "custom", message });
  });

function commandFault(command: string): string | null {
  // Pasted from a web page, it looks like two words and is one, so a rule that holds it would never match.
  if (/[\u00a0\u2000-\u200b\u202f\u3000]/.test(command))
    return "has a no-break or other special space: type a plain one";
  return ruleWords(command)
    ? null
    : "must be the leading words of one command, such as npm test, with no * or operator";
}

function pathFault(path: string): string | null {
  if (path.startsWith("!")) return "cannot start with !: write a second, stricter rule";
  // In a glob a backslash escapes the next mark. Read so, a rule that refuses docs\** would never match.
  return path.replace(/\\[\\?[\]{}()!+@|]/g, "").includes("\\")
    ? "must have / between its folders, on Windows too. For a star in a name, write [*]"
    : null;
}

const Action = z.enum(["pass", "hold", "refuse"]);
export type Action = z.infer<typeof Action>;

const Limit = z.strictObject({
  sum: checked((sum) => expressionFault(sum, "number"))
    .optional()
    .describe("A CEL expression, such as args.amount. Without it, calls are counted."),
  max: z.number().min(0),
  per: z.enum(["run", "day"]),
});

/** A rule of a plan, whose `folder` may be relative to the plan's file. */
export const Rule = z
  .strictObject({
    name: text.max(200).optional(),
    tool: checked((tool) =>
      /[^!-~]|[,|]|\.$/.test(tool) ? "must be one tool's name, in which * stands for any text" : null,
    )
      .optional()
      .describe("A tool's name, in which * stands for any text."),
    command: checked(commandFault).optional().describe("The leading words of a shell command."),
    path: checked(pathFault).optional().describe("A glob. A relative one starts at the workspace or working folder."),
    folder: checked((folder) => (folder.includes("*") ? "must be a folder, with no *: it covers all below it" : null))
      .optional()
      .describe("The workspace or working folder must be within it."),
    when: checked((when) => expressionFault(when, "condition"))
      .optional()
      .describe("A CEL expression over args, tool, effect, source and undoable."),
    action: Action.describe("The strictest rule wins. A plan's pass rules do nothing until a person accepts them."),
    limit: Limit.optional().describe("Caps what this rule lets pass. Past it, a call is held."),
    repeats: z.boolean().optional().describe("Lets this rule pass what a separate, earlier run did."),
  })
  .superRefine((rule, context) => {
    for (const key of ["limit", "repeats"] as const)
      if (rule[key] && rule.action !== "pass")
        context.addIssue({ code: "custom", path: [key], message: "is only for a rule whose action is pass" });
  });
export type Rule = z.infer<typeof Rule>;

export const PlanRules = z.array(Rule).max(MOST_RULES);

export const SavedRules = z
  .array(
    Rule.refine(({ folder }) => folder === undefined || isAbsolute(folder) || /^~($|[\\/])/.test(folder), {
      path: ["folder"],
      message: "must be a full path, or start with ~/",
    }),
  )
  .max(MOST_RULES);

/** The older kind of rule, for the hook and the proxy alone, of which the first that matches counts. */
export const OutsideRule = z
  .strictObject({
    /** A tool's name; `*` stands for any run of characters. */
    tool: z.string().min(1),
    /** With `pattern`: the rule applies only when this argument, as a whole, matches it. */
    argument: z.string().min(1).optional(),
    pattern: z.string().optional(),
    action: Action,
  })
  .refine(
    (rule) => (rule.argument === undefined) === (rule.pattern === undefined),
    "needs argument and pattern together",
  );
export type OutsideRule = z.infer<typeof OutsideRule>;
