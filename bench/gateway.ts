import { setTimeout as sleep } from "node:timers/promises";
import { startCli } from "../testing/processes.ts";
import { REAL_KEY, startSdkProvider } from "../testing/sdk-provider.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { atMost, type Figure, median, short } from "./figure.ts";

const CALLS = 300;
const AT_ONCE = 32;
const SLOW_MS = 1000;
/** Of 20 turns, and about 30 kB. */
const HISTORY = Array.from({ length: 41 }, (_, at) => ({
  role: at % 2 ? "assistant" : "user",
  content: `${at}: ${"The quick brown fox jumps over the lazy dog. ".repeat(16)}`,
}));
const REQUESTS = {
  "Chat Completions": ["/chat/completions", { messages: HISTORY }],
  Responses: ["/responses", { input: HISTORY }],
  Messages: ["/messages", { messages: HISTORY, max_tokens: 1000 }],
} as const;

type Place = [url: string, key: string];

/** The time to the reply's first words. */
async function ask([url, key]: Place, path: string, body: object): Promise<number> {
  const began = performance.now();
  const headers = { authorization: `Bearer ${key}` };
  const reply = await fetch(url + path, {
    method: "POST",
    headers,
    body: JSON.stringify({ model: "test-model", ...body }),
  });
  let first: number | null = null;
  for await (const chunk of reply.body ?? [])
    if (Buffer.from(chunk).includes("Hello")) first ??= performance.now() - began;
  if (!reply.ok || first === null) throw new Error(`The call failed with ${reply.status}.`);
  return first;
}

export async function run(): Promise<Figure[]> {
  const provider = await startSdkProvider(async ({ body }) => {
    if (body.user === "slow") await sleep(SLOW_MS);
    return { text: "Hello there, all is well", calls: body.tools ? [{ name: "look", arguments: {} }] : [] };
  });
  const settings = { models: provider.models, rules: [{ tool: "look", action: "pass" }] };
  const program = ["sh", "-c", 'echo "$OPENAI_BASE_URL $OPENAI_API_KEY"; cat'];
  const home = tempDir({ "settings.json": JSON.stringify(settings) });
  const { child, soFar, exited } = startCli(home, ["wrap", "--max-cost", "1000", "--", ...program], {
    PROVIDER_KEY: REAL_KEY,
  });
  while (!soFar.stdout.includes("\n")) await sleep(10);
  const gateway = soFar.stdout.trim().split(" ") as Place;
  const added = async (name: string, path: string, body: object): Promise<Figure> => {
    const pairs: [number, number][] = [];
    while (pairs.length < CALLS)
      pairs.push([await ask(gateway, path, body), await ask([provider.url, REAL_KEY], path, body)]);
    provider.requests.length = 0;
    const [ours = 0, bare = 0] = [0, 1].map((side) => median(pairs.map((pair) => pair[side] ?? 0)));
    return atMost(`${name}, at the median`, ours - bare, 10, "ms", `${short(ours)} ms against ${short(bare)} ms`);
  };
  try {
    const figures: Figure[] = [];
    for (const [api, [path, body]] of Object.entries(REQUESTS)) {
      figures.push(await added(`${api}: added to a call`, path, body));
      figures.push(await added(`${api}: added to the first token`, path, { ...body, stream: true }));
    }
    const [path, body] = REQUESTS["Chat Completions"];
    const tools = [{ type: "function", function: { name: "look" } }];
    figures.push(await added("added to a call with a tool call that a rule passes", path, { ...body, tools }));
    const slow = { ...body, tools, user: "slow" };
    const calls = await Promise.allSettled(Array.from({ length: AT_ONCE }, () => ask(gateway, path, slow)));
    const times = calls.flatMap((call) => (call.status === "fulfilled" ? call.value : []));
    const last = `the slowest took ${short(Math.max(...times))} ms, on a model that takes ${SLOW_MS}`;
    return [...figures, atMost(`errors among ${AT_ONCE} calls at once`, AT_ONCE - times.length, 0, "", last)];
  } finally {
    child.stdin.end();
    await exited;
    provider.close();
  }
}
