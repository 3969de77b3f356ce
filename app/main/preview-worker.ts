import { parentPort } from "node:worker_threads";
import { failureOf } from "../../engine/policy/halt.ts";
import { orThrow, parsePlan } from "../../engine/run/plan/index.ts";
import { previewOf } from "../../engine/run/preflight.ts";
import { prepare } from "../../engine/run/preparation.ts";
import type { PreviewAnswer, PreviewQuestion } from "./previews.ts";

parentPort?.on("message", async ({ id, home, document, model }: PreviewQuestion) => {
  let answer: PreviewAnswer;
  try {
    answer = {
      id,
      preview: previewOf(await prepare(orThrow(parsePlan(document.text, document.path)), home, { model })),
    };
  } catch (error) {
    answer = { id, failure: failureOf(error) };
  }
  parentPort?.postMessage(answer);
});
