import { scriptedModel } from "../engine/agent/models/scripted.ts";
import type { Engine, StartOptions } from "../engine/run/engine.ts";
import { planFromValue } from "../engine/run/plan/from-value.ts";

export async function startScripted(
  engine: Engine,
  plan: object,
  replies: string[],
  options: StartOptions = {},
): ReturnType<Engine["start"]> {
  return engine.start(await engine.prepare(planFromValue(plan), { model: scriptedModel(replies) }), options);
}
