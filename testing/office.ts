import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { WireReply } from "./model-server.ts";
import { tempDir } from "./temp-dir.ts";

type Call = NonNullable<WireReply["calls"]>[number];

export const OFFICE_PLAN = `goal: Pay this week's invoices
agent:
  tools: [{ name: office.pay, effect: pay }, { name: office.send, effect: send }]
  permissions: { network: true }
`;

export const pay = (invoice: string, amount: number): Call => ({ name: "office__pay", arguments: { invoice, amount } });
export const send = (to: string, text: string): Call => ({ name: "office__send", arguments: { to, text } });

/** Twelve invoices, of which the 4th, the 7th and the 11th are over 50. */
export const INVOICES: Call[] = [42, 18, 7.5, 480, 25, 50, 1200, 12, 33, 9, 75, 21].map((amount, index) =>
  pay(`INV-${index + 1}`, amount),
);

/** The settings that name the office's server, and a way to read what it really did. */
export function office(...failing: string[]): { mcp_servers: object; deeds(): Record<string, unknown>[] } {
  const file = join(tempDir({ "deeds.jsonl": "" }), "deeds.jsonl");
  const args = [join(import.meta.dirname, "office-mcp-server.ts"), file, ...failing];
  return {
    mcp_servers: { office: { command: process.execPath, args, effects: { pay: "pay", send: "send" } } },
    deeds: () =>
      readFileSync(file, "utf8")
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
  };
}
