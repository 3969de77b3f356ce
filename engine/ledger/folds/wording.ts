import { plural } from "../../core/plural.ts";
import type {
  ApprovalRequest,
  CeilingRaise,
  KillReceipt,
  Resolution,
  ToolCall,
} from "../../policy/approvals/requests.ts";
import type { Gauge, Usage } from "../../policy/budget/gauge.ts";
import type { Price, Rates, Spend } from "../../policy/budget/spend.ts";
import type { Verdict } from "../../policy/gate/decision.ts";
import type { EventBody, RunSource } from "../events.ts";
import type { RunStatus } from "./run-view.ts";

// The words that the window, the terminal and the report share.

const STATUS_WORDS: Record<RunStatus, string> = {
  running: "Running",
  waiting: "Waiting for you",
  draft: "Draft ready",
  blocked: "Blocked",
  killed: "Killed",
  interrupted: "Interrupted",
};

/** Whether a run waits for a person with no process to host it. */
export const isParked = ({ code, continued_by }: { code: string; continued_by: string | null }): boolean =>
  code === "G6_E_PARKED" && continued_by === null;

/** Whether Holdpoint has started the agent, and so can end it. */
export const isOurProcess = (source: RunSource): boolean => source === "plan" || source === "gateway";

export function statusWords(
  status: RunStatus,
  source: RunSource,
  end?: Parameters<typeof isParked>[0] & { draft_rejected?: boolean },
): string {
  if (status === "draft" && end?.draft_rejected) return "Draft rejected";
  if (end?.code === "G6_E_PARKED") return isParked(end) ? "Parked for you" : "Continued";
  if (!isOurProcess(source) && status === "killed") return "Blocked from further calls";
  return status === "draft" && (source === "hook" || source === "proxy") ? "Closed" : STATUS_WORDS[status];
}

export const HOST_GONE = "The program that ran this stopped without finishing it.";

export const VERDICT_WORDS: Record<Verdict, string> = { run: "Passes", hold: "Held", refused: "Refused" };

const REACH: Record<RunSource, string> = {
  plan: "Holdpoint runs this agent: it sees every step, gates every action, and can kill it in mid-step.",
  library:
    "An outside agent that asks first. Holdpoint sees what it reports and can refuse it further turns, but cannot end its process.",
  hook: "Seen through a hook. Holdpoint sees and can block its tool calls. It sees no tokens or cost, and cannot stop a tool that is running.",
  proxy:
    "Seen through the proxy. Holdpoint sees and can block calls to this one MCP server, and sees nothing else that the agent does.",
  gateway:
    "Unconfined. Holdpoint meters this program's model calls, gates its tool calls and can kill it. It does not see what else the program does.",
};

/** What Holdpoint sees of a run, and can do to it. */
export function reachWords({ source, confined }: { source: RunSource; confined?: boolean }): string {
  return confined
    ? "Confined to its workspace. Holdpoint meters this program's model calls, gates its tool calls, records its changes and can kill it."
    : REACH[source];
}

export function duration(ms: number): string {
  if (ms < 1000) return `${ms < 10 ? Number(ms.toFixed(1)) : Math.round(ms)} ms`;
  if (ms < 60_000) return `${Number((ms / 1000).toFixed(ms < 10_000 ? 1 : 0))} s`;
  const minutes = Math.floor(ms / 60_000);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });

export function figure(value: number | null, unit: Gauge["unit"]): string {
  if (value === null) return "unknown";
  if (unit === "usd") return `$${value > 0 && value < 0.1 ? Number(value.toPrecision(2)) : value.toFixed(2)}`;
  if (unit === "seconds") return `${Number(value.toFixed(value < 10 ? 1 : 0))} s`;
  const short = compact.format(value).replace("K", "k");
  return unit === "bytes" ? `${short.replace("B", "G").replace(/(\d)(\D?)$/, "$1 $2")}B` : short;
}

export function declarer(declaredBy: string): string {
  return (
    {
      policy: "your settings",
      agent: "the agent",
      command: "the command line",
      holdpoint: "Holdpoint",
      settings: "your settings",
    }[declaredBy] ?? declaredBy
  );
}

/** Such as "from $2.00 to $4.00". */
export function raiseWords({ limit, to, unit }: CeilingRaise): string {
  return `from ${figure(limit, unit)} to ${figure(to, unit)}`;
}

export function ceilingWords(request: ApprovalRequest & { kind: "ceiling" }): string {
  const { label, declared_by, spent, unit } = request;
  return `The work has no room left under “${label}”, set by ${declarer(declared_by)}, with ${figure(spent, unit)} used. Raise it ${raiseWords(request)}?`;
}

export function costWords({ cost_usd, list_price }: Pick<Spend, "cost_usd" | "list_price">): string {
  return cost_usd === null ? "cost unknown" : `${figure(cost_usd, "usd")}${list_price ? " at list price" : ""}`;
}

export function listPriceWords(price: Price): string {
  const dollars = (rate: number): string => `$${rate}`.replace(/\.\d$/, "$&0");
  const rates = ({ input_usd_per_million: input, output_usd_per_million: output }: Rates): string =>
    `${dollars(input)} in and ${dollars(output)} out`;
  const tiers = (price.tiers ?? []).map(
    (tier) => `; ${rates(tier)} once a prompt passes ${figure(tier.above_tokens, "tokens")}`,
  );
  return `List price: ${rates(price)} per million tokens${tiers.join("")}`;
}

export function usageWords(usage: Usage): string {
  const { steps, tool_calls, tokens, tokens_basis, elapsed_s } = usage;
  const counted =
    tokens_basis === "unknown"
      ? "tokens unknown"
      : `${figure(tokens, "tokens")} tokens${tokens_basis === "measured" ? "" : ` (${tokens_basis})`}`;
  const calls = tool_calls > 0 ? [plural(tool_calls, "tool call")] : [];
  return [
    ...(steps > 0 || tool_calls === 0 ? [plural(steps, "step")] : []),
    ...calls,
    counted,
    costWords(usage),
    duration(elapsed_s * 1000),
  ].join(" · ");
}

/** The code of a step of full Python, to be shown as code. Null for any other call. */
export function codeIn({ tool, arguments: args }: ToolCall): string | null {
  return tool === "python" && typeof args.code === "string" && Object.keys(args).length === 1 ? args.code : null;
}

export function requestTitle(request: ApprovalRequest): string {
  switch (request.kind) {
    case "breakpoint":
      return `Breakpoint ${request.breakpoint}`;
    case "tool_call":
      return `Call ${request.call.tool}`;
    case "consent":
      return "What this job asks for";
    case "review":
      return "Review the work";
    case "ceiling":
      return `Raise a ceiling: ${request.label}`;
    case "access":
      return "Access to files";
    case "step":
      return request.action.type === "tool"
        ? `Next: call ${request.action.call.tool}`
        : request.action.type === "code"
          ? "Next: run code"
          : "Next: ask the model";
  }
}

export function resolutionWords(resolution: Resolution, kind?: ApprovalRequest["kind"]): string {
  if (resolution.outcome !== "answered") {
    return {
      expired: "Expired unanswered",
      voided: "Voided by a kill",
      withdrawn: "Withdrawn",
      unattended: "Nobody to ask",
      parked: "Parked",
    }[resolution.outcome];
  }
  const { answer, by, via } = resolution;
  const who = `by ${by} ${via === "window" ? "in the window" : "at the terminal"}`;
  switch (answer.decision) {
    case "approve":
      if (kind === "review") return `Accepted ${who}`;
      return `Approved${answer.subtree ? " for the subtree" : answer.remember ? " for this plan" : ""} ${who}`;
    case "reject":
      return `${kind === "review" ? "Sent back" : "Rejected"} ${who}${answer.reason.trim() ? `: ${answer.reason}` : ""}`;
    case "undo":
      return `Stopped, to be undone, ${who}`;
    case "edit":
      return `Arguments edited ${who}`;
    case "grant":
      return `Granted for ${plural(answer.uses, "call")} ${who}`;
  }
}

/** How a kill's receipt names the call that this event starts, if it starts one. */
export function inFlightOf(event: EventBody): KillReceipt["in_flight"][number] | null {
  if (event.kind === "model_called") return { kind: "model", summary: `turn ${event.step} of ${event.model}` };
  if (event.kind !== "tool_started") return null;
  const { tool, arguments: args } = event.call;
  return { kind: "tool", summary: `${tool} ${JSON.stringify(args)}`.slice(0, 200).toWellFormed() };
}

export function receiptLines({ children, voided_requests, voided_grants, in_flight }: KillReceipt): string[] {
  const lines = [
    ...children.map(
      ({ what, pid, ended_by, ms }) =>
        `${what} (pid ${pid}) ${ended_by ? `was seen to exit (${ended_by}) after ${ms} ms` : "was NOT seen to exit"}.`,
    ),
    ...voided_requests.map(({ summary }) => `Voided: ${summary}.`),
    ...voided_grants.map(({ tool }) => `Voided: the grant for ${tool}.`),
    ...in_flight.map(({ summary }) => `In flight, and may have finished: ${summary}`),
  ];
  return lines.length > 0 ? lines : ["No child was running, and nothing was waiting or in flight."];
}

/** A command's last words, which mostly sum it up. Lines in brackets are ours. */
export function lastLineOf(output: string): string {
  return (
    output
      .split("\n")
      .findLast((line) => line.trim() !== "" && !/^\[.*\]$/.test(line))
      ?.trim() ?? ""
  );
}
