import type { EventSink } from "../agent/events.ts";
import type { ToolAdmission } from "../agent/gate.ts";
import { digestOf } from "../core/digest.ts";
import { Halt, messageOf } from "../core/halt.ts";
import type { Leaf } from "../plan/leaves.ts";
import type { ToolCall } from "../policy/approvals/requests.ts";
import { declined } from "../policy/approvals/requests.ts";
import type { LeafControls } from "../policy/budget/controls.ts";
import { decideCall, isGrantable } from "../policy/gate/decide.ts";
import type { Decision } from "../policy/gate/decision.ts";
import { actionsOf, effectsOf, gravestEffect, type ToolFacts } from "../policy/gate/effects.ts";
import type { DeclaredTool } from "../tools/toolbox.ts";
import type { ToolContext } from "../tools/types.ts";
import type { PathFacts, Workspace } from "../workspace/workspace.ts";
import type { LiveRun } from "./live-run.ts";

export interface ToolGateContext {
  run: LiveRun;
  leaf: Leaf;
  controls: LeafControls;
  sink: EventSink;
  workspace: Workspace | null;
  tools: ReadonlyMap<string, DeclaredTool>;
  /** By digest: outward calls that were started in a run that this one continues, or whose outcome is unknown. */
  earlier: ReadonlyMap<string, "done" | "unknown">;
}

interface Judgement {
  decision: Decision;
  digest: string;
  /** The real paths that the call would change. */
  changes: string[];
}

/** What lets a held call run. It is good only while the call, its rule and its diff are as the person saw them. */
interface Consent {
  seen: string;
  grant_id: string | null;
}

/** Takes a call through the gate, the controls and, where a rule says so, a person. */
export class ToolGate {
  readonly #context: ToolGateContext;
  readonly #usedIds = new Set<string>();

  constructor(context: ToolGateContext) {
    this.#context = context;
  }

  async admit(asked: ToolCall, item: number): Promise<ToolAdmission> {
    const { run, leaf, controls, sink, tools } = this.#context;
    const declared = tools.get(asked.tool);
    const reused = this.#usedIds.has(asked.call_id);
    this.#usedIds.add(asked.call_id);
    let call = asked;
    let consent = null as Consent | null;
    let stepped = false;
    let recorded = "";

    // Files can change and ceilings fill while a person thinks, so every wait leads back to the top.
    for (;;) {
      run.signal.throwIfAborted();
      const { decision, digest, changes } = this.#judge(call, declared, reused);
      if (recorded !== digest + decision.code) sink.record({ kind: "tool_decided", call, decision }, item);
      recorded = digest + decision.code;
      if (!declared || (decision.verdict !== "run" && decision.verdict !== "hold")) return refused(decision);

      const { tool, facts } = declared;
      const diskBytes = tool.bytesToWrite?.(call.arguments);
      for (const action of actionsOf(facts)) await controls.admit(action, { diskBytes });

      if (decision.verdict === "hold") {
        const diff = (await tool.preview?.(call.arguments, this.#toolContext(false)).catch(unreadable)) || null;
        const seen = digestOf([digest, decision.code, diff]);
        if (consent?.seen !== seen) {
          const grant_id = isGrantable(decision) ? run.approvals.spendGrant(leaf.node_id, call.tool) : null;
          if (grant_id === null) {
            const reply = await this.#ask(call, declared, { decision, digest, diff });
            if ("told" in reply) return reply;
            if ("edited" in reply) call = reply.edited;
            consent = "edited" in reply ? null : { seen, grant_id: reply.grant_id };
            stepped = true;
            continue;
          }
          consent = { seen, grant_id };
        }
      }
      if (!stepped && run.steering.paused) {
        const why = await run.steering.step(
          leaf,
          { type: "tool", call },
          "It does not run, and the model reads your note.",
        );
        if (why !== null)
          return { run: false, status: "rejected", code: "G6_E_APPROVAL_REJECTED", told: `The call was ${why}` };
        stepped = true;
        continue;
      }

      for (const path of changes) controls.filesChanged.add(path);
      const context = this.#toolContext(decision.verdict === "hold");
      return { run: true, call, tool, context, digest, outward: decision.outward, grant_id: consent?.grant_id ?? null };
    }
  }

  #toolContext(approved: boolean): ToolContext {
    const { workspace, run } = this.#context;
    const resolve = (path: string): string => {
      if (!workspace) throw new Halt("G6_E_AGENT_PERMISSION", "The agent has no workspace.");
      return workspace.resolve(path);
    };
    return { workspace: workspace?.root ?? null, signal: run.signal, approved, resolve };
  }

  #judge(call: ToolCall, declared: DeclaredTool | undefined, reused: boolean): Judgement {
    const { run, leaf, controls, workspace, earlier } = this.#context;
    try {
      const paths = (declared?.tool.paths(call.arguments) ?? []).map(
        (path): PathFacts =>
          workspace?.inspect(path) ?? { path, real: path, inside: false, exists: false, secret: false },
      );
      const reals = paths.map(({ real }) => real);
      const digest = digestOf([call.tool, call.arguments, workspace?.root ?? null, reals]);
      const onlyReads =
        declared?.facts.known && effectsOf(declared.facts).every((effect) => effect === "read" || effect === "none");
      const changes = onlyReads ? [] : [...new Set(reals)];
      const decision = decideCall({
        call_id: call.call_id,
        tool: call.tool,
        facts: declared?.facts ?? null,
        reused,
        stopped: run.signal.aborted,
        allowed_tools: run.start.policy.allowed_tools,
        permissions: leaf.agent.permissions,
        paths,
        ceiling: controls.toolLimit(changes.filter((path) => !controls.filesChanged.has(path)).length),
        earlier: earlier.get(digest) ?? null,
        dry_run: false,
      });
      return { decision, digest, changes };
    } catch (error) {
      const { call_id, tool } = call;
      const ruling = { verdict: "refused", code: "G6_E_AGENT_GATE_ERROR", reason: messageOf(error) } as const;
      return {
        decision: { call_id, tool, effect: null, outward: true, paths: [], ...ruling },
        digest: "",
        changes: [],
      };
    }
  }

  async #ask(
    call: ToolCall,
    { tool, facts }: DeclaredTool,
    { decision, digest, diff }: { decision: Decision; digest: string; diff: string | null },
  ): Promise<{ grant_id: string | null } | { edited: ToolCall } | (ToolAdmission & { run: false })> {
    const { run, leaf } = this.#context;
    const { code, reason, effect } = decision;
    const scope = `tool_call:${leaf.node_id}:${digestOf([call.call_id, digest])}`;
    const settlement = await run.approvals.ask({
      node: leaf,
      question: {
        kind: "tool_call",
        call,
        effect,
        rule: { code, reason, declared_by: ruleOwner(code, facts, leaf, call.tool) },
        diff,
        claims: tool.claims ?? null,
        editable: true,
        grantable: isGrantable(decision),
      },
      scope,
      if_approved: "This exact call runs once, and the model reads its result.",
      if_rejected: "The call does not run. The model reads your reason and goes on.",
    });
    const { resolution } = settlement;
    if (resolution.outcome === "answered" && resolution.answer.decision === "edit") {
      const fault = tool.validate(resolution.answer.arguments);
      if (fault === null) return { edited: { ...call, arguments: resolution.answer.arguments } };
      run.record(leaf.node_id, {
        kind: "notice",
        level: "warning",
        message: `The edited arguments were not used. ${fault}`,
      });
      return { edited: call };
    }
    if (resolution.outcome === "answered" && run.approvals.redeem(settlement, scope)) {
      const { answer, by, via } = resolution;
      return { grant_id: answer.decision === "grant" ? run.approvals.grant(call.tool, answer, { by, via }) : null };
    }
    const byPerson = resolution.outcome === "answered";
    const refusal = byPerson ? "G6_E_APPROVAL_REJECTED" : "G6_E_AGENT_GATE_BLOCKED";
    const told = `[${refusal}] refused: ${reason} The call was held, and ${declined(resolution)}`;
    return { run: false, status: byPerson ? "rejected" : "refused", code: refusal, told };
  }
}

function ruleOwner(code: string, facts: ToolFacts, leaf: Leaf, tool: string): string {
  if (code === "G6_E_AGENT_HELD_UNCLASSIFIED") return "settings";
  if (code !== "G6_E_AGENT_HELD_EFFECT") return "holdpoint";
  if (gravestEffect(facts) !== facts.known) return leaf.agent_declared_by;
  return tool.includes(".") ? "settings" : "holdpoint";
}

function refused({ code, reason }: Decision): ToolAdmission {
  return { run: false, status: "refused", code, told: `[${code}] refused: ${reason}` };
}

function unreadable(error: unknown): string {
  return `No diff could be made: ${messageOf(error)}`;
}
