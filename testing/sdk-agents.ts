// The usual loop in each JavaScript SDK. An agent gives the calls that it made, and the last thing that it was told.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { generateText, isStepCount, jsonSchema, streamText, tool } from "ai";
import OpenAI from "openai";

globalThis.AI_SDK_LOG_WARNINGS = false;

const NAMES = ["look", "pay"];
const SCHEMA = { type: "object", properties: { amount: { type: "number" } } };
const TASK = "Pay the bill.";

const openAi = (env) => new OpenAI({ baseURL: env.OPENAI_BASE_URL, apiKey: env.OPENAI_API_KEY, maxRetries: 0 });

const chat = (streams) => async (env, perform) => {
  const { completions } = openAi(env).chat;
  const tools = NAMES.map((name) => ({ type: "function", function: { name, parameters: SCHEMA } }));
  for (const messages = [{ role: "user", content: TASK }]; ; ) {
    const request = { model: "test-model", messages, tools };
    const { choices } = await (streams
      ? completions.stream(request).finalChatCompletion()
      : completions.create(request));
    const { message } = choices[0];
    if (!message.tool_calls?.length) return message.content;
    messages.push(message);
    for (const { id, function: call } of message.tool_calls)
      messages.push({ role: "tool", tool_call_id: id, content: perform(call.name, JSON.parse(call.arguments)) });
  }
};

const responses =
  (streams, keeps = "itself") =>
  async (env, perform) => {
    const api = openAi(env).responses;
    const tools = NAMES.map((name) => ({ type: "function", name, parameters: SCHEMA }));
    let state = {
      input: [{ role: "user", content: TASK }],
      ...(keeps === "conversation" && { conversation: "conv_1" }),
    };
    for (;;) {
      const request = { model: "test-model", tools, ...state };
      const { id, output, output_text } = await (streams ? api.stream(request).finalResponse() : api.create(request));
      const results = output
        .filter(({ type }) => type === "function_call")
        .map(({ call_id, name, arguments: args }) => ({
          type: "function_call_output",
          call_id,
          output: perform(name, JSON.parse(args)),
        }));
      if (results.length === 0) return output_text;
      if (keeps === "itself") state = { input: [...state.input, ...output, ...results] };
      else state = { ...state, input: results, ...(keeps === "id" && { previous_response_id: id }) };
    }
  };

const messages =
  (streams, keeps = "itself") =>
  async (env, perform) => {
    const api = new Anthropic({ baseURL: env.ANTHROPIC_BASE_URL, apiKey: env.ANTHROPIC_API_KEY, maxRetries: 0 })
      .messages;
    const tools = NAMES.map((name) => ({ name, input_schema: SCHEMA }));
    let state = { messages: [{ role: "user", content: TASK }], ...(keeps === "id" && { thread: { type: "create" } }) };
    for (;;) {
      const request = { model: "test-model", max_tokens: 2000, tools, ...state };
      const { id, content } = await (streams ? api.stream(request).finalMessage() : api.create(request));
      const results = content
        .filter(({ type }) => type === "tool_use")
        .map(({ id, name, input }) => ({ type: "tool_result", tool_use_id: id, content: perform(name, input) }));
      if (results.length === 0) return content.map(({ text = "" }) => text).join("");
      const next = { role: "user", content: results };
      if (keeps === "id") state = { messages: [next], thread: { type: "continue", previous_message_id: id } };
      else state.messages.push({ role: "assistant", content }, next);
    }
  };

const aiSdk = (streams, modelFor) => async (env, perform) => {
  const tools = NAMES.map((name) => [
    name,
    tool({ inputSchema: jsonSchema(SCHEMA), execute: async (args) => perform(name, args) }),
  ]);
  const request = {
    model: modelFor(env),
    prompt: TASK,
    tools: Object.fromEntries(tools),
    stopWhen: isStepCount(9),
    maxRetries: 0,
  };
  return (await (streams ? streamText(request) : generateText(request))).text;
};
const aiOpenAi = (env) => createOpenAI({ baseURL: env.OPENAI_BASE_URL, apiKey: env.OPENAI_API_KEY });
const aiAnthropic = (env) => createAnthropic({ baseURL: env.ANTHROPIC_BASE_URL, apiKey: env.ANTHROPIC_API_KEY });

export const SDK_AGENTS = [false, true].flatMap((streams) =>
  Object.entries({
    "openai, chat": chat(streams),
    "openai, responses": responses(streams),
    "openai, responses by id": responses(streams, "id"),
    "openai, responses in a conversation": responses(streams, "conversation"),
    anthropic: messages(streams),
    "anthropic, in a thread": messages(streams, "id"),
    "AI SDK, chat": aiSdk(streams, (env) => aiOpenAi(env).chat("test-model")),
    "AI SDK, responses": aiSdk(streams, (env) => aiOpenAi(env).responses("test-model")),
    "AI SDK, anthropic": aiSdk(streams, (env) => aiAnthropic(env)("test-model")),
  }).map(([name, agent]) => [`${name}${streams ? ", streamed" : ""}`, agent]),
);
