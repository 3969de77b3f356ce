import { AgentSpec } from "../../agent/spec.ts";
import { plural } from "../../core/plural.ts";
import { leftVariables, Sandbox } from "../../sandbox/sandbox.ts";
import type { StepResult, Syntax } from "../../sandbox/types.ts";
import type { Engine } from "../engine.ts";
import { RecordedTools } from "./recorded-tools.ts";
import { type Scene, sceneOf } from "./scene.ts";

/** A refused step, by its log row, or a task with nothing in it. */
export type Setting = { run_id: string; seq: number } | { syntax: "default" | "extended" };

export interface ScratchResult {
  result: StepResult;
  syntax: Syntax;
  inputs: string[];
  tools: string[];
  /** How many earlier steps were run again, for their variables. */
  replayed: number;
  /** Each way in which this was not as the task was. */
  differences: string[];
}

function blankScene(syntax: Syntax): Scene {
  const { code_timeout_s } = AgentSpec.parse({});
  return { syntax, code_timeout_s, seed: 0, variables: {}, signatures: [], earlier: [], calls: [], differences: [] };
}

async function play(scene: Scene, code: string, allowUnconfined: boolean, signal: AbortSignal): Promise<ScratchResult> {
  const { syntax, code_timeout_s, seed, variables, signatures, earlier } = scene;
  const tools = signatures.map(({ name }) => name);
  const sandbox = await Sandbox.open({ syntax, variables, tools, seed, allowUnconfined, signal });
  try {
    const steps = earlier.filter(({ result }) => leftVariables(result));
    let strayed = 0;
    for (const { code: before, result, calls } of steps) {
      const recorded = new RecordedTools(signatures, calls);
      const timeoutS = code_timeout_s + result.ms / 500;
      const again = await sandbox.run(before, { timeoutS, onCall: async (call) => recorded.answer(call) });
      if (again.status !== result.status || again.stdout !== result.stdout || recorded.unanswered.size > 0)
        strayed += 1;
    }
    const recorded = new RecordedTools(signatures, [
      ...scene.calls,
      ...earlier.toReversed().flatMap(({ calls }) => calls),
    ]);
    const result = await sandbox.run(code, { timeoutS: code_timeout_s, onCall: async (call) => recorded.answer(call) });
    const differences = [
      ...scene.differences,
      ...(strayed > 0
        ? [`${plural(strayed, "earlier step")} did not go as before, so some variables may differ.`]
        : []),
      ...[...recorded.unanswered].map(
        (name) => `The record has no result for that call of ${name}, and none was made.`,
      ),
    ];
    return { result, syntax, inputs: Object.keys(variables), tools, replayed: steps.length, differences };
  } finally {
    await sandbox.close();
  }
}

/** Runs code in a confined child of its own, in place of a task's step. It records nothing, and calls no tool. */
export function tryCode(engine: Engine, code: string, setting: Setting, caller?: AbortSignal): Promise<ScratchResult> {
  return engine.stop.guard(async (stop) => {
    const signal = AbortSignal.any([stop, ...(caller ? [caller] : [])]);
    const scene = "syntax" in setting ? blankScene(setting.syntax) : await sceneOf(engine, setting, signal);
    return play(scene, code, engine.settings.read().settings.allow_unconfined_code, signal);
  });
}
