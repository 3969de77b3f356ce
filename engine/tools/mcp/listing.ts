import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TrackedChild } from "../../sandbox/types.ts";
import type { McpServerSettings } from "../../settings/schema.ts";
import type { Tool } from "../types.ts";
import { connectMcpServer } from "./connect.ts";
import type { Vault } from "./secrets.ts";

/** Starts a server outside any run, only to see what it offers. An empty folder stands in for the workspace. */
export async function listTools(
  server: string,
  settings: McpServerSettings,
  vault?: Vault,
  { written = [], signal }: { written?: readonly string[]; signal?: AbortSignal } = {},
): Promise<Tool[]> {
  const workspace = await realpath(await mkdtemp(join(tmpdir(), "holdpoint-listing-")));
  const children: TrackedChild[] = [];
  const kill = (): void => {
    for (const child of children) child.kill();
  };
  signal?.addEventListener("abort", kill);
  try {
    const { tools, close } = await connectMcpServer(server, settings, {
      signal,
      onChild: (child) => children.push(child),
      workspace,
      written: [workspace, ...written],
      vault,
    });
    await close();
    return tools;
  } finally {
    signal?.removeEventListener("abort", kill);
    await rm(workspace, { recursive: true, force: true });
  }
}
