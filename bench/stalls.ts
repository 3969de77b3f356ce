// The longest that hostile text, at our stated limits, holds the thread that has the kill switch.

import { writeFileSync } from "node:fs";
import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { indented, oneLine } from "../app/cli/terminal.ts";
import { codeObservation, codeTask } from "../engine/agent/prompts.ts";
import { replies } from "../engine/agent/replies/reader.ts";
import { digestOf } from "../engine/core/digest.ts";
import { blankJsonComments } from "../engine/core/document/syntax.ts";
import { readText } from "../engine/core/document/text.ts";
import { revealHidden } from "../engine/core/hidden-characters.ts";
import { MAX_CALL_VALUES, textFault } from "../engine/core/json/faults.ts";
import { readLines } from "../engine/core/lines.ts";
import { LONGEST_READ_HERE } from "../engine/core/threads/text-work.ts";
import type { AnswerCheck } from "../engine/goal/checks.ts";
import type { RunEvent } from "../engine/ledger/events.ts";
import { describeRow } from "../engine/ledger/folds/describe.ts";
import { explainFailure } from "../engine/models/failures.ts";
import { SOCKET_LIMITS } from "../engine/outside/socket/address.ts";
import { readMessage } from "../engine/outside/socket/message.ts";
import { PlanReader } from "../engine/plan/reader.ts";
import { Meter } from "../engine/policy/budget/meter.ts";
import { estimateTokens } from "../engine/policy/budget/spend.ts";
import { gatherFacts } from "../engine/policy/gate/facts.ts";
import { LIMITS as SHELL_LIMITS } from "../engine/policy/gate/shell/limits.ts";
import { readShellLine } from "../engine/policy/gate/shell/read-line.ts";
import { answers, reportMetrics } from "../engine/run/answers/reader.ts";
import type { StepResult } from "../engine/sandbox/types.ts";
import { ModelSettings, Settings } from "../engine/settings/schema.ts";
import { readSettings, settingsPath } from "../engine/settings/store.ts";
import { profileOfOutside } from "../engine/tools/outside-tools.ts";
import { SchemaChecker } from "../engine/tools/schema-checker.ts";
import { looksSecret, secretNamedBy } from "../engine/workspace/secrets.ts";
import { SLOW_SCHEMAS } from "../testing/slow-schemas.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { atMost, type Figure, heapMegabytes, median } from "./figure.ts";
import { CALL_SHAPES, DENSE_JSON, filled, JSON_TEXT, PROSE, REPLIES, SHELL_LINES, type Shape } from "./hostile-text.ts";

const TARGET_MS = 50;
const [REPLY, ANSWER, FILE, MESSAGE] = [2_000_000, 1_000_000, 4_000_000, SOCKET_LIMITS.message_chars];
/** Enough to hold the most values that a call may have, of the shortest kind. Larger calls are refused unread. */
const FULL_CALL = MAX_CALL_VALUES * 2;
const CHECKS: AnswerCheck[] = [
  { op: "contains", value: `${"a".repeat(2000)}b${"a".repeat(300)}` },
  { op: "len_gte", value: 1 },
  { path: "a", op: "not_contains", value: "é" },
  { path: "a", op: "eq", value: [[1]] },
];

function ownMs(): number {
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1000;
}

/**
 * The most processor time that this thread spends between two turns of its event loop while `work` goes on. The clock
 * would also count the time that a busy machine gives to other programs.
 */
export async function stallOf(work: () => unknown): Promise<number> {
  // What the last text left behind is not this one's to collect.
  heapMegabytes();
  let longest = 0;
  let last = ownMs();
  const note = (): void => {
    const now = ownMs();
    longest = Math.max(longest, now - last);
    last = now;
  };
  const timer = setInterval(note, 1);
  await work();
  note();
  clearInterval(timer);
  return longest;
}

/** `prepare` is not timed, and gives the work that is. A text that comes near the target gets the median of three. */
async function worst(
  name: string,
  shapes: readonly Shape[],
  size: number,
  prepare: (text: string) => () => unknown,
): Promise<Figure> {
  const results: { ms: number; shape: Shape }[] = [];
  for (const shape of shapes) {
    const work = prepare(filled(shape, size));
    const times = [await stallOf(work)];
    while (times.length < 3 && median(times) > TARGET_MS / 2 && median(times) < 1000) times.push(await stallOf(work));
    results.push({ ms: median(times), shape });
  }
  const over = results.filter(({ ms }) => ms > TARGET_MS).length;
  const { ms, shape } = results.reduce((a, b) => (b.ms > a.ms ? b : a));
  const shown = revealHidden(JSON.stringify(`${shape[0].slice(-24)}${shape[1]}…`));
  const detail = `${over} of ${shapes.length} texts over, the worst ${shown}`;
  return atMost(`${name}, ${size.toLocaleString("en-US")} characters`, ms, TARGET_MS, "ms", detail);
}

function inChunks(text: string): () => Promise<void> {
  return async () => {
    const stream = new PassThrough();
    readLines(stream, MESSAGE, String, String);
    for (let at = 0; at < text.length; at += 65_536) await sleep(0, stream.write(text.slice(at, at + 65_536)));
  };
}

function rowsOf(text: string): RunEvent[][] {
  const result = { status: "error", error: text, stdout: text, violations: [], answer: null };
  return [
    [{ kind: "model_called" }, { kind: "model_replied", text, tool_calls: [] }],
    [
      { kind: "code_started", code: "" },
      { kind: "code_finished", result },
    ],
    [{ kind: "node_finished", status: "draft", output: text, checks: [] }],
  ] as RunEvent[][];
}

export async function run(): Promise<Figure[]> {
  const [home, folder] = [tempDir(), tempDir()];
  const settings = Settings.parse({});
  const model = ModelSettings.parse({ id: "m", base_url: "http://127.0.0.1/v1", model: "m" });
  const site = { source: "hook", dataFolder: home, folder, permissions: null, allowed_tools: [] } as const;
  const gather = (text: string): (() => unknown) => {
    const call = { call_id: "1", ...JSON.parse(text) };
    return () => {
      try {
        gatherFacts(call, profileOfOutside({ ...call, source: "hook" }, settings), site);
      } catch {
        // The gate refuses a call whose facts cannot be had.
      }
    };
  };
  const digest = (text: string): (() => unknown) => digestOf.bind(null, JSON.parse(text));
  const onDisk = (read: () => unknown) => (text: string) => {
    writeFileSync(settingsPath(home), text);
    return read;
  };
  const wrapped = (head: string, tail: string, shapes: readonly Shape[]): Shape[] =>
    shapes.map(([start, unit, end = ""]) => [head + start, unit, end + tail]);
  const asMessage = wrapped.bind(
    null,
    '{"v":1,"id":1,"type":"ask","run_id":"r","action":"a","tool":"t","arguments":',
    "}",
  );
  const asCall = wrapped.bind(null, 'Action: {"name":"t","arguments":', "}");
  const [plans, schemas] = [new PlanReader(), new SchemaChecker()];
  const { signal } = new AbortController();
  const asCode = (text: string) => () => replies.read(signal, "readCode", text);
  const asAnswer = (text: string) => () => answers.read(signal, "judge", text, CHECKS);
  const asReply = (text: string) => () => replies.read(signal, "readToolCalls", text, ["t"]);
  const receive = (text: string) => () => readMessage(text);
  const cases: Parameters<typeof worst>[] = [
    ["reasoning and code in a reply", REPLIES, LONGEST_READ_HERE, asCode],
    ["reasoning and code in a reply", REPLIES, REPLY, asCode],
    ["calls in a reply", [...REPLIES, ...asCall([...JSON_TEXT, ...DENSE_JSON])], LONGEST_READ_HERE, asReply],
    ["calls in a reply", [...REPLIES, ...asCall(JSON_TEXT)], REPLY, asReply],
    ["native arguments", [...JSON_TEXT, ...DENSE_JSON], REPLY, (text) => () => textFault(text)],
    ["token estimate", PROSE, REPLY, (text) => () => estimateTokens(text)],
    [
      "prompts",
      PROSE,
      REPLY,
      (text) => () => [codeTask("", { text }), codeObservation(text, { status: "ok", stdout: text } as StepResult)],
    ],
    ["a model's failure", PROSE, REPLY, (message) => () => explainFailure({ message, statusCode: 400 }, model, "sk-1")],
    ["rows of the log", PROSE, REPLY, (text) => () => rowsOf(text).map((events) => describeRow(events))],
    ["terminal text", PROSE, ANSWER, (text) => () => [oneLine(text), indented(text)]],
    ["hidden characters", PROSE, ANSWER, (text) => () => revealHidden(text)],
    ["checks", [...PROSE, ...JSON_TEXT, ...DENSE_JSON], LONGEST_READ_HERE, asAnswer],
    ["checks", [...PROSE, ...JSON_TEXT, ...DENSE_JSON], ANSWER, asAnswer],
    [
      "secrets",
      PROSE,
      MESSAGE,
      (text) => () =>
        [text, text.slice(0, 32_000), text.slice(0, 500)].map((part) => [looksSecret(part), secretNamedBy(part)]),
    ],
    ["shell reader", SHELL_LINES, SHELL_LIMITS.characters, (text) => () => readShellLine(text, folder)],
    ["shell reader, a shorter line", SHELL_LINES, 3000, (text) => () => readShellLine(text, folder)],
    ["gatherFacts", CALL_SHAPES, MESSAGE, gather],
    ["lines of a stream", PROSE, MESSAGE, inChunks],
    ["socket message", asMessage(JSON_TEXT), MESSAGE, receive],
    ["reading a text file", PROSE, FILE / 2, onDisk(() => readText(settingsPath(home), FILE * 2))],
    ["comments in JSON", [...PROSE, ...JSON_TEXT], FILE, (text) => () => blankJsonComments(text)],
    [
      "a plan, on its thread",
      [
        ["goal: ", "a "],
        ["goal: [", " "],
      ],
      FILE,
      (text) => () => plans.parse({ text, path: null }).catch(() => {}),
    ],
    [
      "settings",
      [
        ["{}", " "],
        ["{}", "/* */"],
        ['{"a":"', "\\n", '"}'],
        ['{"rules":[', '{"command":"npm test","action":"pass"},', "]}"],
      ],
      FILE,
      onDisk(() => readSettings(home)),
    ],
    ["a call of many small values: reading", asCall(DENSE_JSON), REPLY, asReply],
    ["a call of many small values: socket", asMessage(DENSE_JSON), MESSAGE, receive],
    [
      "a call of many small values: gatherFacts",
      wrapped('{"tool":"t","arguments":', "}", DENSE_JSON),
      FULL_CALL,
      gather,
    ],
    ["a call of many small values: digest", DENSE_JSON, FULL_CALL, digest],
    [
      "metrics in an answer",
      [...JSON_TEXT, ...DENSE_JSON, ["{", '"k§":1,', '"z":1}']],
      ANSWER,
      (text) => () => reportMetrics(text, new Meter(), signal),
    ],
  ];
  const figures: Figure[] = [];
  for (const each of cases) figures.push(await worst(...each));
  for (const [name, { schema, value }] of Object.entries(SLOW_SCHEMAS))
    figures.push(atMost(`an MCP schema, ${name}`, await stallOf(() => schemas.fit(schema, value)), TARGET_MS, "ms"));
  await Promise.all([plans.close(), schemas.close()]);
  return figures;
}
