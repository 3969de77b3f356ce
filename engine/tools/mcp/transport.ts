import {
  deserializeMessage,
  type JSONRPCMessage,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import { readLines } from "../../core/lines.ts";
import { type Spawned, spawnTracked } from "../../sandbox/process.ts";
import type { Launch } from "./launch.ts";

const MAX_MESSAGE_CHARS = 16_000_000;
/** Far more than is shown, so that a secret in it is still whole when it is hidden. */
const KEPT_STDERR_CHARS = 40_000;

/** The SDK's own stdio transport ends a server politely, and not at all if we are killed. This one's dies with us. */
export class TetheredTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of what the server wrote to stderr. */
  complaint = "";
  readonly child: Spawned;

  constructor({ command, args, env, cwd }: Launch) {
    this.child = spawnTracked(command, args, { env, cwd, tether: true });
  }

  async start(): Promise<void> {
    const { process: server, kill } = this.child;
    const receive = (line: string): void => {
      try {
        this.onmessage?.(deserializeMessage(line));
      } catch (error) {
        this.onerror?.(error as Error);
      }
    };
    readLines(server.stdout, MAX_MESSAGE_CHARS, receive, kill);
    server.stderr.on("data", (chunk) => {
      this.complaint = (this.complaint + chunk).slice(-KEPT_STDERR_CHARS);
    });
    server.once("close", () => this.onclose?.());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.child.process.stdin.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    const { process: server, kill, exited, strays } = this.child;
    server.stdin.end();
    const patience = setTimeout(kill, 500);
    await exited;
    clearTimeout(patience);
    await strays;
  }
}
