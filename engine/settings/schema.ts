import { z } from "zod";
import { TrustedPolicy } from "../policy/budget/trusted-policy.ts";
import { EFFECTS } from "../policy/gate/effects.ts";
import { OutsideRule, SavedRules } from "../policy/gate/rule.ts";

const Name = z
  .string()
  .regex(/^[A-Za-z][A-Za-z0-9_-]{0,39}$/, "must start with a letter and hold letters, digits, _ or -");
const VariableName = z
  .string()
  .regex(/^[A-Za-z_][A-Za-z0-9_]*$/, "must be the name of an environment variable, not its value");
const HttpUrl = z
  .url({ protocol: /^https?$/, error: "must be an http or https address" })
  .regex(/^(?![^/]*\/\/[^/]*@)/, "must not hold a user name or password");

export const ModelSettings = z.strictObject({
  /** The person's own label, by which `default_model` and a stored key refer to it. */
  id: z.string().trim().min(1).max(100),
  provider: z
    .enum(["openai-compatible", "anthropic", "openai-responses", "gemini", "azure"])
    .default("openai-compatible"),
  base_url: HttpUrl,
  model: z.string().trim().min(1),
  api_key_env: VariableName.nullable().default(null),
  /** Local and free: its price is zero rather than unknown. */
  local: z.boolean().default(false),
  price: z
    .strictObject({
      input_usd_per_million: z.number().min(0),
      output_usd_per_million: z.number().min(0),
      cache_read_usd_per_million: z.number().min(0).optional(),
      cache_write_usd_per_million: z.number().min(0).optional(),
    })
    .nullable()
    .default(null),
  /** In tokens. Left out, the price list's figure is used. */
  context_window: z.int().min(1024).optional(),
  /** Left out, caching is asked for only of servers that are known to need that. */
  prompt_caching: z.boolean().optional(),
  native_tools: z.boolean().default(true),
  /** Left out, it is sent none. */
  sees_pictures: z.boolean().optional(),
  max_output_tokens: z.int().min(16).default(4096),
  /** Left out, none is sent: some models refuse any but their own. */
  temperature: z.number().min(0).max(2).optional(),
  /** Left out, the model reasons as it does by default. */
  reasoning_effort: z.enum(["none", "minimal", "low", "medium", "high", "xhigh", "max"]).optional(),
  /** How long the server may stay silent before the call fails. */
  timeout_s: z.number().positive().max(3600).default(180),
});
export type ModelSettings = z.infer<typeof ModelSettings>;

/** How a program of the person's is started. */
export const ProgramSettings = z.strictObject({
  command: z.string().min(1),
  args: z.array(z.string()).default([]),
  /** Without it, Holdpoint's own working folder. */
  cwd: z
    .string()
    .regex(
      /^([\\/]|[A-Za-z]:[\\/]|(~|\$\{workspace\})([\\/]|$))/,
      `must be a full path, or start with ~ or \${workspace}`,
    )
    .optional(),
  /** Variables that are not secret. */
  env: z.record(VariableName, z.string()).optional(),
  /** Names of variables handed on from Holdpoint's environment, so that no secret is stored here. */
  pass_env: z.array(VariableName).default([]),
});
export type ProgramSettings = z.infer<typeof ProgramSettings>;

export const EarlierPrice = z.strictObject({
  input_usd_per_million: z.number().min(0),
  output_usd_per_million: z.number().min(0),
});

export const McpServerSettings = z
  .strictObject({
    ...ProgramSettings.shape,
    command: ProgramSettings.shape.command.optional(),
    /** Names of variables whose values the app keeps as it does keys. Failing that, they come from the environment. */
    secret_env: z.array(VariableName).optional(),
    url: HttpUrl.optional(),
    /** For signing in where a client cannot register itself. */
    oauth_client_id: z.string().min(1).optional(),
    bearer_token_env: VariableName.nullable().default(null),
    timeout_s: z.number().positive().max(3600).default(60),
    /** False for a server whose `path` is not a file on this machine. Absent means true. */
    local_files: z.boolean().optional(),
    /** Each tool's effect, by the server's name for it. A tool that is absent here is held on every call. */
    effects: z.record(z.string(), z.enum(EFFECTS)).default({}),
    /** For a tool, the arguments that make two of its calls the same one, such as `{"pay": ["invoice"]}`. */
    once_by: z.record(z.string(), z.array(z.string().min(1)).min(1)).optional(),
  })
  .refine((server) => (server.command === undefined) !== (server.url === undefined), "needs either a command or a url");
export type McpServerSettings = z.infer<typeof McpServerSettings>;

/** For agents seen through the hook or the proxy. */
export const OutsideSettings = z.strictObject({
  rules: z.array(OutsideRule).default([]),
  /** Proxied servers, by their --name, whose word that a tool only reads is believed. */
  trusted_servers: z.array(z.string()).default([]),
  max_calls: z.int().min(0).nullable().default(null),
  max_seconds: z.number().positive().nullable().default(null),
  idle_minutes: z.number().positive().default(60),
});
export type OutsideSettings = z.infer<typeof OutsideSettings>;

export const WebhookSettings = z.strictObject({
  /** Stands for the address in errors, since that is often a secret. */
  name: z.string().max(100).optional(),
  url: HttpUrl,
  /** Left out, the address decides. */
  format: z.enum(["slack", "ntfy", "json"]).optional(),
  /** Whether messages carry arguments and answers. */
  details: z.boolean().default(false),
});
export type WebhookSettings = z.infer<typeof WebhookSettings>;

export const Settings = z
  .strictObject({
    version: z.literal(1).default(1),
    models: z.array(ModelSettings).default([]),
    default_model: z.string().nullable().default(null),
    /** By a model's name: the person's word on calls that had no price when they were made. It prices no new call. */
    earlier_prices: z.record(z.string(), EarlierPrice).optional(),
    policy: TrustedPolicy.prefault({}),
    allow_unconfined_code: z.boolean().default(false),
    /** A virtual environment for full Python. Without it, Holdpoint's own is used. */
    python_env: z
      .string()
      .regex(/^([\\/]|[A-Za-z]:[\\/]|~[\\/])/, "must be a full path, or start with ~/")
      .optional(),
    terminal_approvals: z.boolean().default(true),
    mcp_servers: z.record(Name, McpServerSettings).default({}),
    /** Agents that a plan can name. */
    programs: z.record(Name, ProgramSettings).optional(),
    rules: SavedRules.default([]),
    /** By a plan's file: the digest of its `pass` rules, as a person accepted them. */
    accepted_plan_rules: z.record(z.string(), z.string()).default({}),
    outside: OutsideSettings.prefault({}),
    /** How much is kept for undo: of one workspace, and in all. */
    snapshots: z
      .strictObject({
        max_workspace_mb: z.number().min(0).default(2000),
        max_total_mb: z.number().min(0).default(20_000),
      })
      .prefault({}),
    webhooks: z.array(WebhookSettings).optional(),
  })
  .superRefine(({ models, default_model }, context) => {
    const ids = models.map((model) => model.id);
    ids.forEach((id, index) => {
      if (ids.indexOf(id) < index) {
        context.addIssue({ code: "custom", path: ["models", index, "id"], message: `${id} names two models` });
      }
    });
    if (default_model !== null && !ids.includes(default_model)) {
      context.addIssue({ code: "custom", path: ["default_model"], message: "is not the id of any entry in models" });
    }
  });
export type Settings = z.infer<typeof Settings>;
