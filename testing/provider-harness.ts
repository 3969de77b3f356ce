import { onTestFinished } from "vitest";
import { remoteModel } from "../engine/models/remote.ts";
import { ModelSettings } from "../engine/settings/schema.ts";
import { FILE_AGENT, openHarness } from "./harness.ts";
import { startModelServer, type WireReply } from "./model-server.ts";
import { HOST_KEY, type Host } from "./provider-hosts.ts";

export const WIRES = ["openai-compatible", "anthropic"] as const;
export const READ = { name: "read_file", arguments: { path: "a.txt" } };

/** Runs a plan on a real engine, against a stand-in that gives these replies. */
export async function runOnWire(
  entry: Partial<ModelSettings>,
  replies: (string | WireReply)[],
  plan: object = { agent: FILE_AGENT },
  host?: Host,
) {
  const server = await startModelServer(replies, host);
  onTestFinished(() => server.close());
  const h = await openHarness({ files: { "out/a.txt": "forty-two" }, settings: { policy: { max_steps: 50 } } });
  const settings = ModelSettings.parse({ id: "m", base_url: server.url, model: "test-model", ...entry });
  const model = remoteModel(settings, HOST_KEY);
  const prepared = await h.engine.prepare(h.planOf({ goal: "Find the total", ...plan }), { model });
  const { run, finished } = await h.engine.start(prepared, {});
  const events = <Kind extends Parameters<typeof h.events>[1]>(kind: Kind) => h.events(run.id, kind);
  return { ...(await finished), server, events };
}
