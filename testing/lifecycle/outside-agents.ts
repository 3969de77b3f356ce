// Agents that Holdpoint does not run. Each asks first, and acts only if it may.
import { randomUUID } from "node:crypto";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { oversee } from "../../engine/outside/client.ts";
import { AppConnection } from "../../engine/outside/socket/connection.ts";
import { startCli } from "../processes.ts";
import { callsOf, type Line, PLAN, TASKS } from "./script.ts";
import { notesIn, type World } from "./world.ts";

export interface OutsideAgent {
  /** Resolves with the notes that it was given, and rejects if it was turned away with none. */
  play(line: Line): Promise<string[]>;
}

export async function clientAgent(home: string, world: World): Promise<OutsideAgent> {
  const run = await oversee(PLAN, { home });
  let done = 0;
  return {
    async play(line) {
      const task = TASKS[done] ?? "";
      const [{ tool, ticket }] = callsOf(line);
      if (line.reply === "answer") {
        await run.report(task, { output: `Answer ${ticket}` });
        if (++done === TASKS.length) await run.finish();
        return [];
      }
      const thinks = line.reply === "nonsense" || line.reply === "overloaded";
      const notes = await (thinks
        ? run.turn(task, "llm_call", ticket)
        : run.turn(task, "tool_call", { tool: `office.${tool}`, arguments: { ticket }, cwd: dirname(home) }));
      world.act({ did: thinks ? "outside model call" : "effect", ticket });
      const report = thinks ? {} : ({ result: { status: "ok" } } as const);
      await run.report(task, { ...report, input_tokens: 1, cost_usd: 0 }).catch(() => {});
      return notes;
    },
  };
}

/** Sends what `holdpoint hook` sends, on a new connection each time as it does. */
export function hookAgent(home: string, world: World): OutsideAgent {
  const session = randomUUID();
  return {
    async play(line) {
      const [{ tool, ticket }] = callsOf(line);
      const id = { source: "hook", session, call_id: ticket } as const;
      const call = { title: "Claude Code", cwd: dirname(home), tool: `mcp__office__${tool}`, arguments: { ticket } };
      const socket = await AppConnection.open(home);
      try {
        const { verdict, notes = [] } = await socket.request("call", { ...id, ...call });
        if (verdict !== "pass" && verdict !== "approved") return notes;
        world.act({ did: "effect", ticket });
        await socket.request("result", { ...id, status: "ok", text: "" }).catch(() => {});
        return notes;
      } finally {
        socket.close();
      }
    },
  };
}

/** A real `holdpoint proxy` in front of a real server. */
export class ProxyAgent implements OutsideAgent {
  readonly #process: ReturnType<typeof startCli>;
  readonly #replies: AsyncIterator<string>;

  constructor(home: string, env: NodeJS.ProcessEnv) {
    const server = [process.execPath, join(import.meta.dirname, "till.ts"), home];
    this.#process = startCli(home, ["proxy", "--name", "office", "--hold", "3600", "--", ...server], env);
    this.#replies = createInterface({ input: this.#process.child.stdout })[Symbol.asyncIterator]();
  }

  async play(line: Line): Promise<string[]> {
    const [{ tool, ticket }] = callsOf(line);
    const params = { name: tool, arguments: { ticket } };
    this.#process.child.stdin.write(
      `${JSON.stringify({ jsonrpc: "2.0", id: ticket, method: "tools/call", params })}\n`,
    );
    return notesIn((await this.#replies.next()).value ?? "");
  }

  async close(): Promise<void> {
    this.#process.child.stdin.end();
    await this.#process.exited;
  }
}
