import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { launchApp } from "../testing/launch-app.ts";
import { BIN, FILESYSTEM_SERVER } from "../testing/processes.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { atMost, type Figure, median, ratioAtMost, short, timed } from "./figure.ts";

/** Takes turns, so that both see the same machine. */
async function sideBySide(
  count: number,
  ours: () => unknown,
  bare: () => unknown,
): Promise<[ours: number, bare: number]> {
  const pairs: [number, number][] = [];
  while (pairs.length < count) pairs.push([await timed(ours), await timed(bare)]);
  return [median(pairs.map(([time]) => time)), median(pairs.map(([, time]) => time))];
}

async function hook(home: string, dir: string): Promise<Figure> {
  const node = process.env.npm_node_execpath ?? process.execPath;
  const input = JSON.stringify({
    hook_event_name: "PreToolUse",
    session_id: "s",
    cwd: dir,
    tool_name: "Read",
    tool_input: { file_path: "a.txt" },
  });
  const start = (args: string[]): void => {
    const { status, stdout } = spawnSync(node, args, { input, env: { ...process.env, HOLDPOINT_HOME: home } });
    if (status !== 0 || stdout.length > 0) throw new Error(`The call did not pass: ${stdout}`);
  };
  const [ours, bare] = await sideBySide(
    100,
    () => start([BIN, "hook"]),
    () => start([join(dir, "empty.js")]),
  );
  return ratioAtMost("a passing hook call against a bare Node start", ours, bare, 2);
}

async function proxy(home: string, dir: string): Promise<Figure> {
  const connect = async (args: string[]): Promise<Client> => {
    const client = new Client({ name: "benchmark", version: "1" });
    await client.connect(
      new StdioClientTransport({
        command: process.execPath,
        args: [...args, FILESYSTEM_SERVER, dir],
        env: { HOLDPOINT_HOME: home },
        stderr: "ignore",
      }),
    );
    return client;
  };
  const [proxied, direct] = [await connect([BIN, "proxy", "--", process.execPath]), await connect([])];
  const read = async (client: Client): Promise<void> => {
    if ((await client.callTool({ name: "read_text_file", arguments: { path: join(dir, "a.txt") } })).isError)
      throw new Error("The call did not pass.");
  };
  const [ours, bare] = await sideBySide(
    2000,
    () => read(proxied),
    () => read(direct),
  );
  await Promise.all([proxied.close(), direct.close()]);
  return atMost("the proxy adds, at the median", ours - bare, 2, "ms", `${short(ours)} ms against ${short(bare)} ms`);
}

export async function run(): Promise<Figure[]> {
  const [home, dir] = [tempDir(), tempDir({ "a.txt": "hello", "empty.js": "" })];
  const app = await launchApp(home);
  try {
    // Off the Runs screen: drawing each call without a GPU would take one of the cores.
    await app.page.getByRole("button", { name: "Approvals" }).click();
    return [await hook(home, dir), await proxy(home, dir)];
  } finally {
    await app.quit();
  }
}
