const COMMAND = {
  command: "Command",
  cwd: "Working folder",
  args: "Arguments, one a line",
  env: "Variables to set, one a line",
  pass_env: "Variables to hand on",
} as const;

/** What the Settings screen calls each key of the file. Its fields and its messages both take their words from here. */
export const LABELS = {
  models: {
    id: "Name",
    base_url: "Address",
    model: "Model",
    api_key_env: "Or a variable that holds it",
    provider: "Protocol",
    reasoning_effort: "Reasoning effort",
    max_output_tokens: "Longest reply, in tokens",
    timeout_s: "Longest silence, in seconds",
    temperature: "Temperature",
    context_window: "Context window, in tokens",
    input_usd_per_million: "$ per million input tokens",
    output_usd_per_million: "$ per million output tokens",
    cache_read_usd_per_million: "$ per million read from cache",
    cache_write_usd_per_million: "$ per million written to cache",
  },
  policy: {
    max_steps: "Model turns for each task",
    max_tool_calls: "Tool calls for each task",
    max_files_changed: "Files changed by each task",
    max_working_seconds: "Seconds of work on each task",
    request_expiry_minutes: "Minutes before a request expires",
    allowed_tools: "The only tools allowed",
    max_tokens_per_run: "Tokens for each run",
    max_tokens_per_day: "Tokens a day, all runs",
    max_tokens_per_month: "Tokens a month, all runs",
    max_cost_per_run_usd: "$ for each run",
    max_cost_per_day_usd: "$ a day, all runs",
    max_cost_per_month_usd: "$ a month, all runs",
  },
  mcp_servers: {
    name: "Server's name",
    timeout_s: "Seconds for each call",
    url: "Server's address",
    bearer_token_env: "Variable with its bearer token",
    oauth_client_id: "Client ID for signing in",
    ...COMMAND,
    secret_env: "Names of secret variables",
  },
  programs: { name: "Program's name", ...COMMAND },
  webhooks: { url: "Webhook address" },
  outside: {
    max_calls: "Calls in one session",
    max_seconds: "Seconds in one session",
    idle_minutes: "Idle minutes before it closes",
    trusted_servers: "Servers believed when they say read-only",
  },
} as const;

const PARTS: Record<string, string> = {
  models: "Model",
  mcp_servers: "MCP server",
  programs: "Program",
  webhooks: "Webhook",
  outside: "Outside agents",
  python_env: "Python environment",
  once_by: "Only one for each",
};

function spaced(key: string): string {
  return key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");
}

/** A place in settings, as in `Model “Local”: Address`. In `path`, a model stands under its name. */
export function placeWords([part = "", ...rest]: readonly (string | number)[]): string {
  const labels: Record<string, string> = Object(LABELS)[part] ?? {};
  const listed = ["models", "mcp_servers", "programs", "webhooks"].includes(String(part));
  const [entry] = listed ? rest.splice(0, 1) : [];
  const name = typeof entry === "number" ? ` ${entry + 1}` : entry ? ` “${entry}”` : "";
  const inner = rest.map((key, index) => {
    if (typeof key === "number") return `number ${key + 1}`;
    // Deeper keys are the person's own: a tool's name, or a variable's.
    return labels[key] ?? (index === 0 ? (PARTS[key] ?? spaced(key)) : key);
  });
  const outer = part === "policy" && inner.length > 0 ? [] : [`${PARTS[part] ?? spaced(String(part))}${name}`];
  return [...outer, ...inner].join(": ");
}
