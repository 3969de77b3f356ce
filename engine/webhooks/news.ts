import type { Refusal } from "../core/halt.ts";
import { revealHidden } from "../core/hidden-characters.ts";
import { plural } from "../core/plural.ts";
import type { FinalStatus, RunSource } from "../ledger/events.ts";
import { type CallCounts, troubleWords } from "../ledger/folds/calls.ts";
import { requestTitle, statusWords } from "../ledger/folds/wording.ts";
import type { ApprovalRequest } from "../policy/approvals/requests.ts";

const MOST_LISTED = 5;

/** One message, before it is given a webhook's form. */
export interface News {
  event: "needs_person" | "ended" | "killed" | "refused" | "several" | "test";
  /** Our own words only: ntfy makes a header of it, and decodes what a header may encode. */
  title: string;
  lines: string[];
  /** Arguments, answers, and whatever may quote them. Sent only where the person has opted in. */
  details: string[];
  facts: { run_id?: string; run_title?: string; status?: string; code?: string; waiting?: number; count?: number };
}

export interface ToldRun {
  run_id: string;
  title: string;
  source: RunSource;
  scripted: boolean;
  calls: CallCounts;
}

/** One line, so that a plan's or a model's text cannot pass for a further line of ours. */
const inLine = (text: string, most = 200): string =>
  `${revealHidden(text.slice(0, most).toWellFormed().replace(/\s+/g, " "))}${text.length > most ? "…" : ""}`;

const nameOf = ({ title, run_id, scripted }: ToldRun): string =>
  `“${inLine(title)}” (run ${run_id.slice(0, 8)}${scripted ? ", from scripted replies" : ""})`;

const factsOf = ({ run_id, title }: ToldRun): News["facts"] => ({ run_id, run_title: inLine(title) });

function listed(lines: string[]): string[] {
  const more = lines.length - MOST_LISTED;
  return more > 0 ? [...lines.slice(0, MOST_LISTED), `and ${more.toLocaleString("en-US")} more`] : lines;
}

function needs(requests: readonly ApprovalRequest[]): string[] {
  const alike = Map.groupBy(requests, (request) => inLine(requestTitle(request), 100));
  return listed([...alike].map(([title, { length }]) => `• ${title}${length > 1 ? ` (${length} times)` : ""}`));
}

function detailsOf(request: ApprovalRequest): string[] {
  if (request.kind === "review") return [`Answer: ${inLine(request.output, 300)}`];
  if (request.kind !== "tool_call") return [];
  const shortened = (_key: string, value: unknown): unknown =>
    typeof value === "string" ? value.slice(0, 300) : value;
  return [inLine(`${request.call.tool} ${JSON.stringify(request.call.arguments, shortened)}`, 300)];
}

export function waitingNews(run: ToldRun, requests: readonly ApprovalRequest[]): News {
  return {
    event: "needs_person",
    title: "Holdpoint: a run needs you",
    lines: [
      `${nameOf(run)} has ${plural(requests.length, "request")} waiting.`,
      ...needs(requests),
      "Answer in Holdpoint.",
    ],
    details: requests.slice(0, MOST_LISTED).flatMap(detailsOf),
    facts: { ...factsOf(run), status: "waiting", waiting: requests.length },
  };
}

/** Null for an end that is no news. `unanswered` are the requests that nobody was there for. */
export function endNews(
  run: ToldRun,
  { status, code, message, suggested_action, output }: Refusal & { status: FinalStatus; output: string },
  unanswered: readonly ApprovalRequest[] = [],
): News | null {
  const facts = { ...factsOf(run), status, code };
  if (code === "G6_E_PARKED") {
    const lines = [`${nameOf(run)} is parked until you answer.`, ...needs(unanswered), "Answer in Holdpoint."];
    return { ...waitingNews(run, unanswered), lines, facts: { ...facts, waiting: unanswered.length } };
  }
  // A session closes whenever its agent goes quiet, or the app quits.
  if ((run.source === "hook" || run.source === "proxy") && (status === "draft" || status === "interrupted"))
    return null;
  const trouble = troubleWords(run.calls);
  const drafted = status === "draft";
  return {
    event: status === "killed" ? "killed" : "ended",
    title: `Holdpoint: a run ${status === "killed" ? "was killed" : drafted ? "has a draft" : "did not finish"}`,
    lines: [
      `${nameOf(run)}: ${statusWords(status, run.source)}${drafted ? "" : ` (${code})`}.`,
      ...(trouble ? [`Tool calls: ${trouble}.`] : []),
      ...(unanswered.length > 0 ? ["Nobody answered:", ...needs(unanswered)] : []),
      ...(drafted || !suggested_action ? [] : [inLine(suggested_action, 400)]),
    ],
    details: [...(drafted ? [] : [inLine(message, 500)]), ...(output ? [`Answer: ${inLine(output, 1000)}`] : [])],
    facts,
  };
}

/** No model has been asked, so the reasons hold no arguments or answers. */
export function refusalNews(title: string, { code, message, suggested_action }: Refusal): News {
  return {
    event: "refused",
    title: "Holdpoint: a run did not start",
    lines: [`“${inLine(title)}” did not start (${code}).`, inLine(`${message} ${suggested_action}`.trim(), 1200)],
    details: [],
    facts: { run_title: inLine(title), status: "blocked", code },
  };
}

/** Many messages as one, such as when the kill switch ends every run. */
export function summed(all: readonly News[]): News {
  const waiting = all.filter(({ event }) => event === "needs_person");
  const ordered = [...waiting, ...all.filter(({ event }) => event !== "needs_person")];
  return {
    event: "several",
    title: `Holdpoint: ${plural(all.length, "message")}${waiting.length > 0 ? `, ${waiting.length} to answer` : ""}`,
    lines: listed(ordered.map(({ lines: [first = ""] }) => first)),
    details: [],
    facts: { count: all.length },
  };
}

export const TEST_NEWS: News = {
  event: "test",
  title: "Holdpoint: a test",
  lines: ["This webhook will tell you when a run needs you, ends or is killed."],
  details: [],
  facts: {},
};
