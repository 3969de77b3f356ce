import { type CallToolResult, Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { AgentSpec } from "../../engine/agent/spec.ts";
import { causeOf } from "../../engine/core/cause.ts";
import { Halt, refusalOf } from "../../engine/core/halt.ts";
import { VERSION } from "../../engine/core/version.ts";
import { asAgentResult, checkHeadless, planOfTask, runHeadless } from "../../engine/exports/headless.ts";
import { type Envelope, envelope, longEnvelope } from "../../engine/goal/envelope.ts";
import { buildPlanTree, evaluateControls, Observation } from "../../engine/goal/index.ts";
import type { Model } from "../../engine/models/types.ts";
import { PlanReader } from "../../engine/plan/reader.ts";
import { type ModelFlags, modelFromFlags } from "./model-flags.ts";

const ids = { request_id: z.string().max(100).default(""), run_id: z.string().max(100).default("") };
const spec = z
  .record(z.string(), z.unknown())
  .describe("A GoalSpec: goal, and optionally subtasks, guardrails, breakpoints and resource_bounds.");
const AgentInput = z.strictObject({
  agent: AgentSpec.nullable().default(null),
  task: z.string().max(100_000).default(""),
  deadline_s: z.number().positive().max(900).default(600),
  dry_run: z.boolean().default(true),
  ...ids,
});

interface Operation {
  description: string;
  input: z.ZodType;
  perform(args: unknown, signal: AbortSignal): Promise<Envelope>;
}

function operation<Input extends { request_id: string }>(
  description: string,
  input: z.ZodType<Input>,
  work: (input: Input, signal: AbortSignal) => Envelope | Promise<Envelope>,
): Operation {
  return {
    description,
    input,
    async perform(args, signal) {
      const parsed = input.safeParse(args ?? {});
      if (!parsed.success) throw new Halt("G6_E_INPUT_VALIDATION", causeOf(parsed.error), "Mend the arguments.");
      const result = await work(parsed.data, signal);
      return { ...result, request_id: parsed.data.request_id || result.request_id };
    },
  };
}

function operations(model: () => Model | string | null, plans: PlanReader): Record<string, Operation> {
  return {
    check: operation(
      "Shows an agent as it would run: limits, sandbox, imports and what the gate does with each tool. Nothing runs.",
      AgentInput,
      async (input) => {
        // Any client may call this, without the owner's permission, so it starts no MCP server.
        const options = { model: model(), listsServers: false };
        const { nodes, ...checked } = await checkHeadless(planOfTask(input, process.cwd()), "mcp", options);
        return { ...nodes[0], ...checked, run_id: input.run_id };
      },
    ),
    run: operation(
      "Runs an agent on a task, gated and recorded. It is a dry run unless dry_run is false. The answer is a draft.",
      AgentInput,
      async (input, signal) => {
        const options = { model: model(), dryRun: input.dry_run, signal };
        const result = asAgentResult(await runHeadless(planOfTask(input, process.cwd()), "mcp", options));
        // A live run answers with its id in the ledger.
        return { ...result, run_id: (input.dry_run && input.run_id) || result.run_id };
      },
    ),
    plan: operation(
      "Lists a declared plan's nodes, and those that it cannot accept.",
      z.strictObject({ spec, max_depth: z.int().min(0).optional(), ...ids }),
      async (input) =>
        buildPlanTree((await plans.fromValue(input.spec)).spec, { maxDepth: input.max_depth, runId: input.run_id }),
    ),
    evaluate: operation(
      "Reads every control in force at one node against what you report. It approves nothing.",
      z.strictObject({ spec, observation: Observation, ...ids }),
      async (input) =>
        evaluateControls((await plans.fromValue(input.spec)).spec, input.observation, { runId: input.run_id }),
    ),
  };
}

function requireOwnersPermission(): void {
  const listed = (process.env.G6_MCP_SENSITIVE ?? "").split(",").map((entry) => entry.trim());
  if (listed.includes("agent_smolagents") || listed.includes("agent_smolagents.run")) return;
  const advice = "The server's owner can allow it by setting G6_MCP_SENSITIVE=agent_smolagents.run.";
  throw new Halt(
    "G6_E_SENSITIVE_COMPONENT_DENIED",
    "run asks a model and runs its code, which this server does not allow.",
    advice,
  );
}

function reply(body: object, failed: boolean): CallToolResult {
  return { content: [{ type: "text", text: JSON.stringify(body) }], structuredContent: { ...body }, isError: failed };
}

function serverOf(offered: Record<string, Operation>): Server {
  const server = new Server({ name: "holdpoint", version: VERSION }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", () => ({
    tools: Object.entries(offered).map(([name, { description, input }]) => ({
      name,
      description,
      inputSchema: z.toJSONSchema(input, { io: "input" }) as { type: "object" },
      annotations: { readOnlyHint: name !== "run" },
    })),
  }));
  server.setRequestHandler("tools/call", async ({ params }, { mcpReq: { signal } }) => {
    try {
      if (params.name === "run") requireOwnersPermission();
      const chosen = Object.hasOwn(offered, params.name) ? offered[params.name] : undefined;
      if (!chosen) throw new Halt("G6_E_INPUT_VALIDATION", `The tools are ${Object.keys(offered).join(", ")}.`);
      const result = await chosen.perform(params.arguments, signal);
      const egress =
        params.name === "run" && params.arguments?.dry_run === false
          ? "The task may have been sent to the configured model."
          : "";
      return reply(
        { ok: result.completion_state !== "blocked-escalated", result, ...longEnvelope(result, egress) },
        false,
      );
    } catch (error) {
      const refusal = refusalOf(error);
      return reply({ ok: false, error: refusal, ...longEnvelope(envelope("blocked-escalated", refusal, [])) }, true);
    }
  });
  return server;
}

export async function serveMcp(flags: ModelFlags): Promise<number> {
  const plans = new PlanReader();
  const offered = operations(() => modelFromFlags(flags), plans);
  // The client's first message decides which revision is spoken.
  const server = serveStdio(() => serverOf(offered));
  await new Promise((resolve) => process.stdin.once("end", resolve));
  await server.close();
  await plans.close();
  return 0;
}
