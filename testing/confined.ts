import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import type { RunEvent } from "../engine/ledger/events.ts";
import type { ScriptedReplyInput } from "../engine/models/types.ts";
import { toolCall } from "./harness.ts";
import { python } from "./model-server.ts";

/** A way for an agent to run a confined program. */
export interface ConfinedWay {
  /** The tool that the gate sees. */
  tool: string;
  agent(permissions?: object): object;
  /** A reply that runs this line of bash, and shows both of its outputs. */
  runs(line: string): ScriptedReplyInput;
  answers: ScriptedReplyInput;
  /** What the model was told of each line, in order. */
  told(events: RunEvent[]): string[];
  /** An agent whose program may take this long, and a reply that runs the line. */
  limited(line: string, seconds: number): { agent: object; reply: ScriptedReplyInput };
}

function toldOf(tool: string, events: RunEvent[]): string[] {
  const items = events.flatMap((event) => (event.kind === "tool_called" && event.call.tool === tool ? event.item : []));
  return events.flatMap((event) => (event.kind === "tool_finished" && items.includes(event.item) ? event.told : []));
}

const shellAgent = (permissions = {}): object => ({
  max_steps: 20,
  tools: [{ name: "shell", effect: "shell" }],
  permissions: { workspace: "out", shell: true, ...permissions },
});

export const SHELL_WAY: ConfinedWay = {
  tool: "shell",
  agent: shellAgent,
  runs: (command) => toolCall("shell", { command }),
  answers: "Done",
  told: (events) => toldOf("shell", events),
  limited: (command, timeout_s) => ({
    agent: shellAgent({ network: true }),
    reply: toolCall("shell", { command, timeout_s }),
  }),
};

const pythonAgent = (permissions = {}): object => ({
  agent_type: "code",
  syntax: "full",
  max_steps: 20,
  permissions: { workspace: "out", write_files: true, ...permissions },
});
const inPython = (line: string): string =>
  python(`import subprocess\nsubprocess.run(["bash", "-c", ${JSON.stringify(line)}]);`);

export const PYTHON_WAY: ConfinedWay = {
  tool: "python",
  agent: pythonAgent,
  runs: inPython,
  answers: python('final_answer("Done")'),
  told: (events) => toldOf("python", events),
  limited: (line, code_timeout_s) => ({
    agent: { ...pythonAgent({ network: true }), code_timeout_s },
    reply: inPython(line),
  }),
};

export const CONFINED_WAYS: ConfinedWay[] = [SHELL_WAY, PYTHON_WAY];

/** A line that runs `script` out of the gate's sight, so that only the confinement stands in its way. */
export const unseen = (script: string): string => `echo ${btoa(script)} | base64 -d >$TMPDIR/s; bash $TMPDIR/s`;

/** How many living processes have this on their command line. */
export function countRunning(mark: string): number {
  const lines = execFileSync("ps", ["-A", "-ww", "-o", "stat=,args="], { encoding: "utf8" }).split("\n");
  return lines.filter((line) => !line.trim().startsWith("Z") && line.includes(mark)).length;
}

/** A web server on loopback, and lines that fetch from it: through the sandbox's proxy, and round it. */
export async function startSite(): Promise<{ port: number; hits(): number; fetch: string; fetchDirectly: string }> {
  let hits = 0;
  const server = createServer((_, response) => response.end(`visit ${++hits}`)).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const { port } = server.address() as AddressInfo;
  const get = `python3 -c 'import urllib.request as u; print(u.urlopen("http://127.0.0.1:${port}/").read().decode())'`;
  return { port, hits: () => hits, fetch: `NO_PROXY= no_proxy= ${get}`, fetchDirectly: get };
}
