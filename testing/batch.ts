import { z } from "zod";
import { scriptedModel } from "../engine/models/scripted.ts";
import type { Model, ModelFailure, ModelReply, ModelRequest } from "../engine/models/types.ts";
import { defineTool } from "../engine/tools/define.ts";
import type { Tool } from "../engine/tools/types.ts";

export type Said = string | { pay: object } | ModelFailure;

/** A model for items that work side by side: it answers by the item in its prompt, and by its turn, from 0. */
export function itemModel(
  say: (item: string, turn: number, request: ModelRequest) => Said | Promise<Said>,
  info: Partial<Model["info"]> = {},
) {
  const base = scriptedModel([]);
  const asked: ModelRequest[] = [];
  const seen = { out: 0, most: 0 };
  const complete = async (request: ModelRequest): Promise<ModelReply | ModelFailure> => {
    asked.push(request);
    const item = /<input name="item">\n([\s\S]*?)\n<\/input>/.exec(request.messages[0]?.text ?? "")?.[1] ?? "";
    seen.most = Math.max(seen.most, ++seen.out);
    const turn = request.messages.filter(({ role }) => role === "assistant").length;
    const said = await Promise.resolve(say(item, turn, request)).finally(() => seen.out--);
    if (typeof said !== "string" && "ok" in said) return said;
    const tool_calls = typeof said === "string" ? [] : [{ id: `c${turn}`, name: "pay", arguments: said.pay }];
    return {
      ok: true,
      text: typeof said === "string" ? said : "",
      tool_calls,
      cut_off: false,
      usage: { input: 50, output: 50 },
    };
  };
  return {
    ...base,
    info: { ...base.info, ...info },
    origin: undefined,
    asked,
    seen,
    complete,
    heard: () => JSON.stringify(asked),
  };
}

export const PAYER = { tools: [{ name: "pay", effect: "pay" }], permissions: { network: true } };

/** A tool that pays, but for the invoices in `failing`. */
export function till(failing = new Set<string>()): { paid: string[]; tools: Tool[] } {
  const paid: string[] = [];
  const run = ({ invoice }: { invoice: string }): string => {
    if (failing.has(invoice)) throw new Error("The bank is closed.");
    paid.push(invoice);
    return `Paid ${invoice}`;
  };
  return {
    paid,
    tools: [
      defineTool({ name: "pay", description: "", effect: "pay", parameters: z.object({ invoice: z.string() }), run }),
    ],
  };
}

export const inbox = (count: number): Record<string, string> =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`inbox/${index + 1}.txt`, `n${index + 1}`]));
