import { plural } from "../../core/plural.ts";
import type { RunEvent } from "../events.ts";
import { commandIn, soughtIn, targetOf } from "./call-words.ts";
import { describeRow } from "./describe.ts";
import { eventOf } from "./row.ts";
import { wordsIn } from "./step-rows.ts";

/** How much of the model's words, or of an answer, the log shows. */
export const PROSE_LINES = 3;

type Look = "file" | "search" | "folder" | "command" | "other";

/** What a row is to the story. It is small, so that the log can be laid out without holding its rows. */
export type Part =
  | { is: "bookkeeping" | "step" | "trouble" }
  | { is: "read"; look: Look; target: string }
  /** `widths` are the lengths of the first lines. */
  | { is: "words" | "answer" | "message"; widths: number[] };

/** A line of the log: a row, or a stretch of routine reads under the `seq` of its first. */
export interface Line {
  seq: number;
  part: Part;
  reads?: Part[];
  /** For a stretch, whether its rows follow. For a row, whether it is one of those. */
  open?: boolean;
}

const [BOOKKEEPING, STEP, TROUBLE]: [Part, Part, Part] = [{ is: "bookkeeping" }, { is: "step" }, { is: "trouble" }];

/** The first lines of a turn's words, an answer or a person's message, as written. None for any other row. */
export function proseOf(events: readonly RunEvent[]): string[] {
  const [opener] = events;
  const text =
    opener?.kind === "node_finished" && opener.status === "draft"
      ? opener.output
      : opener?.kind === "note_sent" || opener?.kind === "prompt_given"
        ? opener.text
        : wordsIn(eventOf(events, "model_replied")?.text ?? "");
  return text
    .slice(0, 1000)
    .toWellFormed()
    .split(/\r?\n/)
    .filter((line) => line.trim() !== "")
    .slice(0, PROSE_LINES + 1);
}

/** A read is routine when it passed unasked, reached nothing outside, and gave plain text. */
function routineRead(events: readonly RunEvent[]): Part | null {
  const finished = eventOf(events, "tool_finished");
  const { call, decision, facts } = eventOf(events, "tool_decided") ?? {};
  if (!call || !finished || decision?.verdict !== "run" || decision.outward) return null;
  if (finished.status !== "ok" || finished.exit_status || finished.pictures || finished.step) return null;
  const isCommand = commandIn(call.arguments) !== null;
  if (eventOf(events, "tool_called")?.check || (decision.effect !== "read" && !isCommand)) return null;
  const listing = /(?<![a-z])(list|ls|tree)(?![a-z])/i.test(call.tool);
  const onFiles = decision.paths.length > 0 && (listing ? "folder" : "file");
  const look = isCommand ? "command" : soughtIn(call.arguments) ? "search" : onFiles || "other";
  return { is: "read", look, target: targetOf(call.arguments, facts?.folder).slice(0, 100).toWellFormed() };
}

function isBookkeeping(events: readonly RunEvent[]): boolean {
  const [opener] = events;
  switch (opener?.kind) {
    case "model_called":
      return (
        eventOf(events, "model_replied") !== undefined && (Boolean(opener.purpose) || proseOf(events).length === 0)
      );
    case "request_opened": {
      // A held call's own row says that it waits, and why it did not run.
      const resolution = eventOf(events, "request_closed")?.resolution;
      const decision = resolution?.outcome === "answered" ? resolution.answer.decision : null;
      if (opener.request.kind === "tool_call") return decision === null || decision === "reject";
      return opener.request.kind === "step" && resolution !== undefined && decision !== "reject";
    }
    case "node_started":
      return opener.node_id === "root" && !opener.resumes;
    case "run_finished":
      return opener.status === "draft";
    case "notice":
      return opener.level === "info";
    case "turn_given":
      return opener.action === "llm_call" && opener.note === "";
    case "usage_reported":
    case "item_started":
    case "rules_accepted":
      return true;
    default:
      return false;
  }
}

/** `events` are those of one row, its opening event first. */
export function partOf(events: readonly RunEvent[]): Part {
  if (isBookkeeping(events)) return BOOKKEEPING;
  const widths = proseOf(events).map(({ length }) => length);
  const kind = events[0]?.kind;
  if (widths.length > 0)
    return { is: kind === "model_called" ? "words" : kind === "node_finished" ? "answer" : "message", widths };
  const { tone, detail } = describeRow(events);
  return routineRead(events) ?? (detail !== "" && ["failed", "refused", "waiting"].includes(tone) ? TROUBLE : STEP);
}

interface Telling {
  /** False for every row on a line of its own. */
  folded: boolean;
  /** The stretches that the person has opened. */
  opened?: ReadonlySet<number>;
  /** A row that is shown whatever it is, as when a link leads to it. */
  wanted?: number;
}

/** Lays the rows of `index` out. One whose part is not known yet stands as a step. */
export function linesOf(index: readonly number[], parts: ReadonlyMap<number, Part>, telling: Telling): Line[] {
  const { folded, opened, wanted } = telling;
  const lines: Line[] = [];
  let reads: Line[] = [];
  const endStretch = (): void => {
    const [first] = reads;
    if (!first) return;
    const open = Boolean(opened?.has(first.seq)) || reads.some(({ seq }) => seq === wanted);
    if (reads.length === 1) lines.push(first);
    else {
      lines.push({ ...first, reads: reads.map(({ part }) => part), open });
      for (const read of open ? reads : []) lines.push({ ...read, open });
    }
    reads = [];
  };
  for (const [position, seq] of index.entries()) {
    const part = parts.get(seq) ?? STEP;
    // The turn before an answer is the one that gave it.
    const repeated = part.is === "words" && parts.get(index[position + 1] ?? 0)?.is === "answer";
    if (folded && seq !== wanted && (part.is === "bookkeeping" || repeated)) continue;
    if (folded && part.is === "read") reads.push({ seq, part });
    else {
      endStretch();
      lines.push({ seq, part });
    }
  }
  endStretch();
  return lines;
}

const times = (count: number): string => ["once", "twice"][count - 1] ?? plural(count, "time");

/** Such as "Read 4 files, searched twice", and the first of their targets. */
export function readsWords(parts: readonly Part[]): { label: string; target: string } {
  const reads = parts.filter((part) => part.is === "read");
  const of = (look: Look): string[] => reads.flatMap((read) => (read.look === look ? read.target : []));
  const counts: [number, (count: number) => string][] = [
    [new Set(of("file")).size, (count) => `read ${plural(count, "file")}`],
    [of("search").length, (count) => `searched ${times(count)}`],
    [new Set(of("folder")).size, (count) => `listed ${plural(count, "folder")}`],
    [of("command").length, (count) => `ran ${plural(count, "read-only command")}`],
    [of("other").length, (count) => `looked up ${plural(count, "thing")}`],
  ];
  const words = counts.flatMap(([count, say]) => (count > 0 ? say(count) : [])).join(", ");
  const targets = new Set(reads.map(({ target }) => target).filter((target) => target !== "" && target !== "."));
  return { label: words.charAt(0).toUpperCase() + words.slice(1), target: [...targets].slice(0, 10).join(", ") };
}
