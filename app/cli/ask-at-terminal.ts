import { createInterface } from "node:readline/promises";
import { checkText } from "../../engine/goal/check-text.ts";
import { cardTitle } from "../../engine/ledger/folds/cards.ts";
import { consentSections } from "../../engine/ledger/folds/consent.ts";
import { originLines } from "../../engine/ledger/folds/provenance.ts";
import { ceilingWords, codeIn } from "../../engine/ledger/folds/wording.ts";
import type { AskPerson, EditFault } from "../../engine/policy/approvals/desk.ts";
import { editOf } from "../../engine/policy/approvals/edited-arguments.ts";
import { personAt } from "../../engine/policy/approvals/person.ts";
import type { Answer, ApprovalRequest, ToolCall } from "../../engine/policy/approvals/requests.ts";
import { describeRule } from "../../engine/policy/gate/rule-words.ts";
import { withTerminal } from "./status-line.ts";
import { indented, oneLine, printError } from "./terminal.ts";

/** Keys that were pressed before the question appeared must not answer it. */
const TYPE_AHEAD_MS = 150;
const GRANT = { uses: 10, minutes: 30 };

export const atTerminal = (): boolean => process.stdin.isTTY === true && process.stderr.isTTY === true;

/** Null when the input ends, or the signal aborts, first. */
export async function question(prompt: string, signal?: AbortSignal): Promise<string | null> {
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  lines.on("SIGINT", () => process.emit("SIGINT", "SIGINT") || lines.close());
  try {
    const ended = new Promise<null>((resolve) => lines.once("close", () => resolve(null)));
    await new Promise((resolve) => setTimeout(resolve, TYPE_AHEAD_MS));
    lines.write(null, { ctrl: true, name: "u" });
    return await Promise.race([lines.question(prompt, { signal }), ended]);
  } catch {
    return null;
  } finally {
    lines.close();
  }
}

const argumentsOf = (call: ToolCall): string => codeIn(call) ?? JSON.stringify(call.arguments, null, 2);

function particulars(request: ApprovalRequest): string[] {
  switch (request.kind) {
    case "breakpoint":
      return [`Declared by ${request.declared_by}. ${request.description}`];
    case "tool_call":
      return [
        `${request.rule.reason} (rule of ${request.rule.declared_by})`,
        argumentsOf(request.call),
        request.diff ?? "",
        // Last, so that a long diff does not scroll them away.
        ...originLines(request).map(({ warns, value, words, result }) =>
          oneLine(
            `${warns ? "Warning: " : ""}${value} ${words}${result ? ` ${result.what}: "${result.excerpt}"` : ""}`,
          ),
        ),
      ];
    case "consent":
      return [
        ...request.rules.map(
          ({ node_id, rule }) => `${describeRule(rule)}${node_id === "root" ? "" : `, under ${node_id}`}.`,
        ),
        ...consentSections(request).flatMap(({ title, lines }) => [`${title}:`, ...lines.map((line) => `- ${line}`)]),
      ].map(oneLine);
    case "review":
      return [
        request.output,
        ...request.checks.map(({ check, passed, reason }) =>
          oneLine(`${passed ? "Passed" : "Failed"}: ${checkText(check)} (${reason})`),
        ),
        request.can_undo ? `To see its files: holdpoint changes ${request.run_id.slice(0, 8)}` : "",
      ];
    case "ceiling":
      return [ceilingWords(request)];
    case "access":
      return request.paths.map(({ path, use, why }) => `${use} ${path}: ${why}`);
    case "step":
      return [
        request.action.type === "code"
          ? request.action.code
          : request.action.type === "tool"
            ? argumentsOf(request.action.call)
            : "",
      ];
  }
}

function choicesFor(request: ApprovalRequest): Record<string, string> {
  if (request.kind === "review") return { y: "accept", n: "send back", u: request.can_undo ? "undo and stop" : "stop" };
  return {
    y: "approve",
    n: "reject",
    ...(request.kind === "breakpoint" && request.leaves_left > 1 && { s: `approve all ${request.leaves_left} tasks` }),
    ...(request.kind === "consent" &&
      request.can_remember && { p: "approve, and keep the rules for this plan until they change" }),
    ...(request.kind === "tool_call" && request.editable && { e: "edit" }),
    ...(request.kind === "tool_call" &&
      request.grantable && { g: `grant ${GRANT.uses} calls in ${GRANT.minutes} min` }),
  };
}

async function editedArguments(closed: AbortSignal, editFault: EditFault): Promise<Answer | undefined> {
  const edit = editOf((await question("New arguments, as one line of JSON: ", closed)) ?? "");
  const fault = edit.answer ? editFault(edit.answer.arguments) : edit.fault;
  if (fault !== null) printError(`${oneLine(fault)} The call is still as it was.`);
  return fault === null && edit.answer ? edit.answer : undefined;
}

async function answerFor(
  key: string,
  request: ApprovalRequest,
  closed: AbortSignal,
  editFault: EditFault,
): Promise<Answer | undefined> {
  if (key === "y" || key === "s") return { decision: "approve", ...(key === "s" && { subtree: true }) };
  if (key === "u") return { decision: "undo" };
  if (key === "p") return { decision: "approve", remember: true };
  if (key === "g") return { decision: "grant", node_id: request.node_id, ...GRANT };
  if (key === "e") return editedArguments(closed, editFault);
  return { decision: "reject", reason: ((await question("Reason: ", closed)) ?? "").slice(0, 4000) };
}

const ask: AskPerson = async (request, closed, editFault) => {
  const [yes, no] = request.kind === "review" ? ["accept", "send it back"] : ["approve", "reject"];
  printError(
    `\n${oneLine(cardTitle(request))}, ${request.kind === "review" ? "of" : "before"} "${oneLine(request.node_goal)}"`,
  );
  printError(
    indented(
      [...particulars(request), `If you ${yes}: ${request.if_approved}`, `If you ${no}: ${request.if_rejected}`]
        .filter(Boolean)
        .join("\n"),
    ),
  );
  const choices = choicesFor(request);
  const prompt = `Approve? ${Object.entries(choices)
    .map(([key, meaning]) => `[${key}] ${meaning}`)
    .join("  ")}: `;
  for (;;) {
    const typed = (await question(prompt, closed))?.trim().toLowerCase();
    if (typed === undefined) {
      // The next item's question follows at once, and must not be taken for this one.
      if (closed.aborted && request.item) printError("That request no longer waits.");
      return null;
    }
    const key = { yes: "y", approve: "y", accept: "y", no: "n", reject: "n" }[typed] ?? typed;
    const answer = Object.hasOwn(choices, key) ? await answerFor(key, request, closed, editFault) : undefined;
    if (answer) return { answer, ...personAt("terminal") };
  }
};

let lastInLine: Promise<unknown> = Promise.resolve();

/** Items of a batch ask side by side. They get the terminal one at a time, oldest first. */
export const askAtTerminal: AskPerson = (request, closed, editFault) => {
  const answer = lastInLine.then(() => (closed.aborted ? null : withTerminal(() => ask(request, closed, editFault))));
  lastInLine = answer.catch(() => {});
  return answer;
};
