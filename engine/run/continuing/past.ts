import { sentBackWords } from "../../agent/prompts.ts";
import type { PastCall, Transcript } from "../../agent/replay.ts";
import type { EventKind, EventOf, RunEvent } from "../../ledger/events.ts";
import { type CallCounts, countCalls, NO_CALLS } from "../../ledger/folds/calls.ts";
import { usageIn } from "../../ledger/folds/usage.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { ApprovalRequest } from "../../policy/approvals/requests.ts";
import { combine, NO_USAGE, type Usage } from "../../policy/budget/gauge.ts";

const PAGE = 200;

/** The events that `pastOf` reads. */
export const PAST_KINDS: readonly EventKind[] = [
  "node_started",
  "node_finished",
  "item_task_started",
  "item_task_finished",
  "model_called",
  "model_replied",
  "reply_unread",
  "code_finished",
  "code_cancelled",
  "tool_called",
  "tool_decided",
  "tool_started",
  "tool_finished",
  "files_changed",
  "request_opened",
  "request_closed",
  "approval_used",
];

/** How far a task has come, over all the runs that went on inside it. */
export interface Past extends Transcript {
  /** The latest of those runs. */
  run_id: string;
  fingerprint: string;
  workspace: string | null;
  seed: number | null;
  /** Whether it stopped at a request that nobody answered. */
  parked: boolean;
  /** Whether that request was about a tool call. */
  parkedAtCall: boolean;
  /** Its draft, if it ended with one. */
  draft: string | null;
  /** These four start afresh with each further request. `passed` has the scopes of the breakpoints that are behind it. */
  usage: Usage;
  calls: CallCounts;
  files: string[];
  passed: string[];
}

const AFRESH = (): Pick<Past, "usage" | "calls" | "files" | "passed"> => ({
  usage: NO_USAGE,
  calls: NO_CALLS,
  files: [],
  passed: [],
});

/** The task once a person has answered its draft, in these words. */
export function followedUp(past: Past, words: string): Past {
  const turns = past.turns.map((turn) => (turn === past.turns.at(-1) ? { ...turn, sentBack: words } : turn));
  return { ...past, ...AFRESH(), turns };
}

function begin(past: Past | null, event: EventOf<"node_started" | "item_task_started">): Past {
  const { run_id, fingerprint, workspace = null, seed, resumes } = event;
  const own = { run_id, fingerprint, workspace, seed, parked: false, parkedAtCall: false, draft: null };
  if (!past || !resumes) return { ...own, ...AFRESH(), model: "", opening: null, turns: [], summaries: [] };
  return { ...(resumes.follow_up === undefined ? past : followedUp(past, resumes.follow_up)), ...own };
}

/** Folds one task's events, oldest first. An attempt that started again puts aside all before it. */
export function pastOf(events: readonly RunEvent[]): Past | null {
  let past = null as Past | null;
  let called: EventOf<"model_called"> | null = null;
  let notes: string[] = [];
  let earlierSeconds = 0;
  const calls = new Map<number | null, PastCall & { paths: string[] }>();
  const requests = new Map<number | null, ApprovalRequest>();
  for (const event of events) {
    if (event.kind === "node_started" || event.kind === "item_task_started") {
      past = begin(past, event);
      [notes, earlierSeconds] = [[], past.usage.elapsed_s];
      continue;
    }
    if (!past) continue;
    const turn = past.turns.at(-1);
    const call = calls.get(event.item);
    // A crash leaves no figure for the time, so until the task's end gives one, it is that of the steps.
    const ms = "ms" in event ? event.ms : event.kind === "code_finished" ? event.result.ms : 0;
    past.usage = combine(past.usage, { ...usageIn(event), elapsed_s: ms / 1000 });
    switch (event.kind) {
      case "model_called":
        called = event;
        if (event.purpose) break;
        notes.push(...(event.notes ?? []));
        if (event.system === null || turn) break;
        past.model = event.model;
        past.opening = { system: event.system, task: event.messages[0]?.text ?? "" };
        break;
      case "model_replied": {
        const { text, tool_calls, carried, cut_off, spend } = event;
        if (called?.purpose && (text.trim() || !cut_off)) past.summaries.push({ step: turn?.step ?? 0, text });
        if (!called || called.purpose) break;
        if (called.model !== past.model) past.model = "";
        const usage = spend.basis === "measured" ? { input: spend.input_tokens, output: spend.output_tokens } : null;
        const reply = { ok: true, text, tool_calls, carried, cut_off, usage, spend } as const;
        past.turns.push({ step: called.step, notes, reply, room: called.reserved.output_tokens, calls: [] });
        notes = [];
        break;
      }
      case "reply_unread":
        if (turn) turn.reply.call_lost = true;
        break;
      case "code_finished":
        if (turn) turn.code = { result: event.result, told: event.told };
        break;
      case "code_cancelled":
        if (turn && event.why === "turned_down") turn.code = { result: null, told: event.told };
        break;
      case "tool_called": {
        const opened = { call: event.call, started: false, result: null, paths: [] };
        calls.set(event.item, opened);
        // The call that waited is being asked again.
        const isSame = ({ call, started, result }: PastCall): boolean =>
          !started && !result && call.tool === event.call.tool;
        if (turn) turn.calls = [...turn.calls.filter((each) => !isSame(each)), opened];
        break;
      }
      case "tool_decided":
        if (!call) break;
        if (JSON.stringify(event.call.arguments) !== JSON.stringify(call.call.arguments)) call.edited = event.call;
        call.paths = (event.facts?.paths ?? []).flatMap(({ use, possible, real }) =>
          use === "read" || possible ? [] : real,
        );
        break;
      case "tool_started":
        if (call) call.started = true;
        past.files.push(...(call?.paths ?? []));
        break;
      case "files_changed":
        past.files.push(...event.named.map((path) => `${past?.workspace}/${path}`));
        break;
      case "tool_finished":
        if (!call) break;
        if (event.status === "cancelled") call.started = false;
        else {
          const { status, code, told, pictures, exit_status, step, reply } = event;
          call.result = { status, code, told, pictures, exit_status, step, reply };
          past.calls = countCalls(past.calls, event);
        }
        break;
      case "request_opened":
        requests.set(event.item, event.request);
        break;
      case "request_closed": {
        const { resolution } = event;
        const request = requests.get(event.item);
        past.parked ||= resolution.outcome === "parked";
        past.parkedAtCall ||= resolution.outcome === "parked" && request?.kind === "tool_call";
        if (resolution.outcome !== "answered") break;
        const { answer } = resolution;
        if (request?.kind === "breakpoint" && answer.decision === "approve") past.passed.push(request.scope);
        if (request?.kind === "review" && answer.decision === "reject" && turn)
          turn.sentBack = sentBackWords(answer.reason.trim() || "No reason was given.");
        break;
      }
      case "approval_used":
        past.passed.push(event.scope);
        break;
      case "node_finished":
      case "item_task_finished":
        past.usage = { ...past.usage, elapsed_s: earlierSeconds + event.usage.elapsed_s };
        past.workspace = event.workspace ?? past.workspace;
        if (event.status === "draft") past.draft = event.output;
        break;
    }
  }
  return past;
}

/** Reads a task's past from where each run had it, oldest first. */
export async function readPast(
  ledger: Ledger,
  places: readonly { run_id: string; node_id: string }[],
): Promise<Past | null> {
  return pastOf(await readTaskEvents(ledger, places));
}

export async function readTaskEvents(
  ledger: Ledger,
  places: readonly { run_id: string; node_id: string }[],
  kinds = PAST_KINDS,
): Promise<RunEvent[]> {
  const events: RunEvent[] = [];
  for (const place of places)
    for (let after: number | undefined = 0; after !== undefined; ) {
      const page: RunEvent[] = await ledger.taskEvents(place, kinds, after, PAGE);
      events.push(...page);
      after = page.at(-1)?.seq;
    }
  return events;
}

/** Whether a task stopped at a request and is still the same task, so that it can go on from there. */
export function canResume(past: Past | null, fingerprint: string, workspace: string | null): boolean {
  return past?.parked === true && past.fingerprint === fingerprint && past.workspace === workspace;
}
