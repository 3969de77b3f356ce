import { z } from "zod";
import type { Refusal } from "../../core/halt.ts";
import type { Answer, Person } from "../../policy/approvals/requests.ts";
import type { SteeringCommand } from "../../policy/approvals/steering-command.ts";

const id = z.string().min(1).max(200);
const count = z.int().min(0).max(1e12);
const conversation = { source: z.enum(["hook", "proxy"]), session: id };
const session = { ...conversation, call_id: id };
const args = z.record(z.string(), z.unknown());
const folder = z.string().max(4096);
const result = { status: z.enum(["ok", "failed", "unknown"]), text: z.string() };
const node = { run_id: id, node: z.string().max(1000).default("root") };

/** All that a client can say. None of it approves, re-arms or changes a setting. */
export const MESSAGES = {
  ping: z.strictObject({}),

  /** `plan` is a plan as a value. Runs with the same `key` share rolling windows; it defaults to the plan's digest. */
  open: z.strictObject({
    plan: z.record(z.string(), z.unknown()),
    key: z.string().max(4096).optional(),
    model: id.optional(),
  }),
  /** With `tool`, the call also takes the gate. Its relative paths start at `cwd`. */
  ask: z
    .strictObject({
      ...node,
      action: id,
      note: z.string().max(4000).default(""),
      tool: id.optional(),
      arguments: args.optional(),
      cwd: folder.optional(),
    })
    .refine((ask) => ask.arguments === undefined || ask.tool !== undefined, "arguments need a tool"),
  /** Figures are what was spent since the last report. `output` ends the node. */
  report: z.strictObject({
    ...node,
    input_tokens: count.optional(),
    output_tokens: count.optional(),
    cost_usd: z.number().min(0).optional(),
    disk_bytes: count.optional(),
    /** One that is not a number becomes unknown, which JSON makes of infinity too. */
    metrics: z.record(z.string().max(200), z.unknown()).default({}),
    output: z.string().optional(),
    /** How the latest tool call that has no result yet went. */
    result: z.strictObject({ ...result, text: result.text.default("") }).optional(),
  }),
  finish: z.strictObject({ run_id: id, error: z.string().max(4000).optional() }),

  call: z.strictObject({
    ...session,
    title: z.string().max(200),
    /** The proxied server's name. */
    server: id.optional(),
    cwd: folder,
    /** The folders that the proxied server was given, at which it may start a relative path. */
    roots: z.array(folder).max(64).optional(),
    tool: id,
    arguments: args,
    /** The tool as its server lists it. */
    definition: z.looseObject({ annotations: z.record(z.string(), z.unknown()).optional() }).optional(),
    /** The retry of a call that has started, and that the server answered by asking for input. */
    resumed: z.boolean().default(false),
    /** How long to hold the reply. The card stays after that, for an identical call to pick up. */
    wait_ms: count.max(86_400_000).optional(),
  }),
  /** What a person typed to begin a turn. The first gives the run its title. */
  prompt: z.strictObject({ ...conversation, text: z.string().trim().min(1).max(20_000) }),
  end: z.strictObject(conversation),
  withdraw: z.strictObject(session),
  result: z.strictObject({ ...session, ...result }),

  /** A process that executes a run itself lets the window steer it, and says which grants it holds. */
  host: z.strictObject({
    run_id: id,
    grants: z
      .array(
        z.strictObject({
          grant_id: id,
          run_id: id,
          tool: id,
          node_id: z.string().max(1000),
          uses_left: count,
          expires_at: z.int(),
        }),
      )
      .max(100),
  }),
  /** Shows a request that is already in the ledger, and replies with the person's answer. */
  attend: z.strictObject({ run_id: id, request_id: id, checks_edits: z.boolean().default(false) }),
  /** The reply to `check_edit`, which is sent only to a host that `checks_edits`. */
  edit_checked: z.strictObject({ request_id: id, fault: z.string().nullable() }),
  dismiss: z.strictObject({ request_id: id }),
  stream: z.strictObject({ run_id: id, item: count, text: z.string() }),
} as const;

export type MessageType = keyof typeof MESSAGES;
export type Sent<Type extends MessageType> = z.input<(typeof MESSAGES)[Type]>;
export type Received<Type extends MessageType> = z.output<(typeof MESSAGES)[Type]>;

export interface CallVerdict {
  /**
   * `pass`: no rule objects. `approved`: a person, or their grant, said yes. `halted`: no later call will pass either.
   * Only the standby says `ask`: the call is held, and the agent's own prompt must ask a person.
   */
  verdict: "pass" | "approved" | "refused" | "waiting" | "halted" | "ask";
  reason: string;
  /** From the person, for the agent to read. Absent when there are none. */
  notes?: string[];
}

export interface Results {
  ping: { version: string; stopped: boolean };
  open: { run_id: string; leaves: { node_id: string; goal: string }[] };
  /** `notes` are from the person. A turn that is refused is an error. */
  ask: { notes: string[] };
  report: null;
  finish: Refusal & { status: string };
  call: CallVerdict;
  prompt: null;
  end: null;
  withdraw: null;
  result: null;
  host: null;
  attend: ({ answer: Answer } & Person) | null;
  edit_checked: null;
  dismiss: null;
  stream: null;
}

/** What the app sends unasked. */
export type Notice =
  | ({ event: "halted"; run_id: string } & Refusal)
  | { event: "kill"; run_id: string; reason: string }
  | { event: "steer"; run_id: string; command: SteeringCommand; person: Person }
  | { event: "check_edit"; request_id: string; arguments: Record<string, unknown> }
  | { event: "revoke"; grant_id: string; person: Person };
