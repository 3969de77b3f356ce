import { TextWork } from "../../core/threads/text-work.ts";
import { readCode } from "./code.ts";
import { withoutReasoning } from "./reasoning.ts";
import { readToolCalls } from "./tool-calls.ts";

export const REPLY_READERS = { readCode, readToolCalls, withoutReasoning };

export const replies = new TextWork(REPLY_READERS, "agent/replies/worker", "The reply reader");
