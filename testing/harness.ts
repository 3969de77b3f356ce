import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { z } from "zod";
import { orThrow } from "../engine/core/halt.ts";
import type { EventKind, EventOf, RunEvent } from "../engine/ledger/events.ts";
import { scriptedModel } from "../engine/models/scripted.ts";
import type { Model, ModelRequest, ScriptedReplyInput } from "../engine/models/types.ts";
import { OutsideAgents } from "../engine/outside/outside-agents.ts";
import { runProgram } from "../engine/outside/program/index.ts";
import { loadPlan } from "../engine/plan/load.ts";
import type { Answer, ApprovalRequest } from "../engine/policy/approvals/requests.ts";
import { dryHostOf } from "../engine/run/dry-run/engine-host.ts";
import { previewOf } from "../engine/run/dry-run/preflight.ts";
import { Engine, type StartOptions } from "../engine/run/engine.ts";
import { defineTool } from "../engine/tools/define.ts";
import { tempDir } from "./temp-dir.ts";

export const PERSON = { by: "tester", via: "window" } as const;
export const APPROVE: Answer = { decision: "approve" };

export async function until<T>(read: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (
    const deadline = Date.now() + 30_000;
    Date.now() < deadline;
    await new Promise((resolve) => setTimeout(resolve, 5))
  ) {
    const value = await read();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${read}`);
}

/** A scripted model that keeps what it was asked. */
export function listeningModel(
  replies: ScriptedReplyInput[],
  info: Partial<Model["info"]> = {},
): Model & { asked: ModelRequest[]; heard(): string } {
  const scripted = scriptedModel(replies);
  const asked: ModelRequest[] = [];
  return {
    ...scripted,
    info: { ...scripted.info, ...info },
    asked,
    heard: () => asked.flatMap(({ system, messages }) => [system, ...messages.map(({ text }) => text)]).join("\n"),
    complete(request) {
      asked.push({ ...request, messages: [...request.messages] });
      return scripted.complete(request);
    },
  };
}

export const toolCall = (name: string, args: object, id?: string): ScriptedReplyInput => ({
  tool_calls: [{ id, name, arguments: args }],
});

export const FILE_AGENT = {
  max_steps: 20,
  tools: Object.entries({ list_files: "read", read_file: "read", write_file: "write", delete_file: "delete" }).map(
    ([name, effect]) => ({ name, effect }),
  ),
  permissions: { workspace: "out", read_files: true, write_files: true },
};

/** A real engine on a temporary data folder, with the test as the person at its window. */
export async function openHarness({
  settings,
  files,
  home = tempDir(),
  dir = tempDir(files),
  atEnd = onTestFinished,
  asksAtCeilings,
}: {
  settings?: object;
  files?: Record<string, string>;
  home?: string;
  dir?: string;
  asksAtCeilings?: boolean;
  /** Takes what must be closed, for a harness that outlives its test. */
  atEnd?: (close: () => void | Promise<void>) => void;
} = {}) {
  if (settings) writeFileSync(join(home, "settings.json"), JSON.stringify(settings));
  const engine = await Engine.open({ host: "app", home, asksAtCeilings, runProgram });
  atEnd(() => engine.close());
  const planOf = (value: object) => {
    writeFileSync(join(dir, "plan.yaml"), stringify(value));
    return orThrow(loadPlan(join(dir, "plan.yaml")));
  };
  const start = async (
    value: object,
    script: ScriptedReplyInput[] | ReturnType<typeof listeningModel>,
    options: StartOptions = {},
  ) => {
    const model = Array.isArray(script) ? listeningModel(script) : script;
    const started = await engine.start(await engine.prepare(planOf(value), { model, ...options }), options);
    return { ...started, model, id: started.run.id };
  };
  const request = (): Promise<ApprovalRequest> => until(() => engine.desk.requests()[0]);
  const allEvents = (runId: string): Promise<RunEvent[]> => engine.ledger.events(runId, 0, 100_000);
  return {
    engine,
    home,
    dir,
    planOf,
    start,
    request,
    allEvents,
    async run(...args: Parameters<typeof start>) {
      const { finished, model, id } = await start(...args);
      return { ...(await finished), model, id };
    },
    /** The dry run, as `holdpoint run` makes it. */
    async preview(value: object, options: Parameters<typeof dryHostOf>[2] = {}) {
      const preparation = await engine.prepare(planOf(value), options);
      return previewOf(preparation, await dryHostOf(engine, preparation, options));
    },
    /** Answers the next request, and returns it. */
    async answer(answer: Answer = APPROVE): Promise<ApprovalRequest> {
      const waiting = await request();
      engine.desk.decide(waiting.request_id, answer, PERSON);
      return waiting;
    },
    events: async <Kind extends EventKind>(runId: string, kind: Kind) =>
      (await allEvents(runId)).filter((event) => event.kind === kind) as EventOf<Kind>[],
  };
}

/** A harness that also listens at the socket, as the app does. */
export async function openWithSocket(options?: Parameters<typeof openHarness>[0]) {
  const harness = await openHarness(options);
  const outside = new OutsideAgents(harness.engine);
  const closeSocket = await outside.open();
  (options?.atEnd ?? onTestFinished)(closeSocket);
  const lastRun = async (status: string) =>
    until(async () => (await harness.engine.ledger.runs()).find((run) => run.status === status));
  return { ...harness, outside, closeSocket, lastRun };
}

export const PAY_TOOL = defineTool({
  name: "pay",
  description: "",
  effect: "pay",
  parameters: z.object({ amount: z.number() }),
  run: () => "Paid",
});
