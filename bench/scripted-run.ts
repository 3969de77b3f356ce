import { scriptedModel } from "../engine/models/scripted.ts";
import { planFromValue } from "../engine/plan/from-value.ts";
import type { Engine, StartOptions } from "../engine/run/engine.ts";

export async function startScripted(
  engine: Engine,
  plan: object,
  replies: string[],
  options: StartOptions = {},
): ReturnType<Engine["start"]> {
  return engine.start(await engine.prepare(planFromValue(plan), { model: scriptedModel(replies) }), options);
}
