import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { untilAborted } from "../core/until-aborted.ts";
import type { Model, ModelRequest, ScriptedReplyInput } from "./types.ts";

const ScriptedReply = z.preprocess(
  (reply) => (typeof reply === "string" ? { text: reply } : reply),
  z.strictObject({
    text: z.string().default(""),
    tool_calls: z
      .array(z.strictObject({ id: z.string().optional(), name: z.string(), arguments: z.json().default({}) }))
      .default([]),
  }),
);

/** A replies file: a list in which each entry is a reply's text, or `text` and `tool_calls`. */
export const ScriptedReplies = z.array(ScriptedReply);

const LONGEST_RECORDED_SCRIPT = 1_000_000;

/** No tokeniser stands behind a script, so its usage is a quarter of the characters. */
const tokensIn = (characters: number): number => Math.ceil(characters / 4);

async function typeOut(text: string, { onText, signal }: ModelRequest, paceMs: number): Promise<void> {
  for (const piece of text.match(/[\s\S]{1,12}/gu) ?? []) {
    await untilAborted(sleep(paceMs), signal);
    onText?.(piece);
  }
}

/** Plays replies in order. With `paceMs`, it types them out as a real model would. */
export function scriptedModel(script: readonly ScriptedReplyInput[], { paceMs = 0 } = {}): Model {
  const replies = ScriptedReplies.parse(script);
  let played = 0;
  return {
    info: {
      name: "scripted replies",
      provider: "scripted",
      scripted: true,
      price: { input_usd_per_million: 0, output_usd_per_million: 0 },
    },
    origin:
      JSON.stringify(replies).length <= LONGEST_RECORDED_SCRIPT ? { script: replies, pace_ms: paceMs } : undefined,
    skip(turns) {
      played += turns;
    },
    nativeTools: true,
    maxOutputTokens: 4096,
    async complete(request) {
      request.signal.throwIfAborted();
      const reply = replies[played++];
      if (!reply) {
        const message = `The script has ${replies.length} replies, and the agent asked for another.`;
        return { ok: false, message, suggested_action: "Add a reply to the script.", text: "", maybe_charged: false };
      }
      const room = request.maxOutputTokens * 4;
      const length = reply.text.length + (reply.tool_calls.length > 0 ? JSON.stringify(reply.tool_calls).length : 0);
      const cut_off = length > room;
      const text = reply.text.slice(0, room);
      if (paceMs > 0) await typeOut(text, request, paceMs);
      const read = request.messages.reduce((sum, message) => sum + message.text.length, request.system.length);
      const tool_calls = cut_off
        ? []
        : reply.tool_calls.map((call) => ({ ...call, id: call.id ?? randomBytes(6).toString("hex") }));
      return {
        ok: true,
        text,
        tool_calls,
        cut_off,
        usage: { input: tokensIn(read), output: tokensIn(Math.min(length, room)) },
      };
    },
  };
}
