// An AI SDK agent under Holdpoint. With the app open: node ai-sdk-agent.mjs BASE_URL MODEL
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText } from "ai";
import { oversee } from "holdpoint/client";

const [baseURL, name] = process.argv.slice(2);
const model = createOpenAICompatible({ name: "endpoint", baseURL, apiKey: process.env.HOLDPOINT_API_KEY })(name);

const plan = {
  goal: "Announce the new opening hours",
  resource_bounds: { max_tokens_per_hour: 50000 },
  subtasks: [
    { goal: "Draft two sentences saying that we now open at eight" },
    { goal: "Translate the draft into French", breakpoints: [{ name: "review_draft" }] },
  ],
};

const run = await oversee(plan, { model: name });
let answer = "";
try {
  for (const { node_id, goal } of run.leaves) {
    const notes = await run.turn(node_id, "llm_call", goal);
    const prompt = [answer, goal, ...notes].join("\n\n");
    const { text, usage } = await generateText({ model, prompt, abortSignal: run.signal });
    answer = text;
    await run.report(node_id, { input_tokens: usage.inputTokens, output_tokens: usage.outputTokens, output: text });
  }
  await run.finish();
  console.log(answer);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
  await run.finish(error.message).catch(() => {});
}
