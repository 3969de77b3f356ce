import { type ParseError, parse } from "jsonc-parser";
import { z } from "zod";
import type { McpServerSettings } from "../../../engine/settings/schema.ts";
import type { TypedSecrets } from "../../shared/server-secrets.ts";
import { holdSecret, holdsSecret, isSecretName } from "./secret-values.ts";

const MOST_CHARS = 1_000_000;
const VARIABLE_NAME = /^[A-Za-z_]\w*$/;
/** Other clients' ways to say "the value of this variable". */
const REFERENCE = /^\$(?:\{(?:env:)?([A-Za-z_]\w*)\}|([A-Z_][A-Z\d_]*))$/;
const UNFILLED = /\$\{(?!workspace\})/;

const Text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const Entry = z.object({
  type: z.string().optional(),
  command: z.string().min(1).optional(),
  args: z.array(Text).default([]),
  env: z.record(z.string(), Text).nullish(),
  cwd: z.string().nullish(),
  envFile: z.string().optional(),
  url: z.string().optional(),
  serverUrl: z.string().optional(),
  httpUrl: z.string().optional(),
  headers: z.record(z.string(), Text).nullish(),
  disabled: z.boolean().optional(),
});
type Entry = z.infer<typeof Entry>;

export interface FoundServer {
  name: string;
  /** Null for one that is left out. */
  server: McpServerSettings | null;
  /** Values that are to be kept as keys are, and never in settings. */
  secrets?: TypedSecrets;
  /** Why it is left out, or what the person still has to do. They never quote a value. */
  notes: string[];
}
type Conversion = Omit<FoundServer, "name">;

const blank = (): McpServerSettings => ({ args: [], pass_env: [], bearer_token_env: null, timeout_s: 60, effects: {} });
const leftOut = (why: string): Conversion => ({ server: null, notes: [why] });
const withWorkspace = (text: string): string => text.replace(/\$\{workspace(Folder|Root)\}/g, `\${workspace}`);
const referenceIn = (value: string): string | undefined => REFERENCE.exec(value)?.slice(1).find(Boolean);
const isWrittenOut = (value: string): boolean => value !== "" && !value.includes("${") && !REFERENCE.test(value);
const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function fromCommand(command: string, entry: Entry): Conversion {
  const args = entry.args.map(withWorkspace);
  const cwd = entry.cwd ? withWorkspace(entry.cwd) : undefined;
  if (holdSecret([command, ...args, cwd ?? ""]))
    return leftOut("Its command line seems to hold a secret. Take that out, and give it as a secret variable.");
  if (command.includes("${") || [...args, cwd ?? ""].some((text) => UNFILLED.test(text)))
    return leftOut("Its command line has a placeholder that Holdpoint does not fill in. Write it out.");
  if (cwd && !/^([\\/~]|\$\{|[A-Za-z]:)/.test(cwd)) return leftOut("Its cwd is not a full path.");
  const variables = Object.entries(entry.env ?? {});
  if (variables.some(([name]) => !VARIABLE_NAME.test(name)))
    return leftOut("Its env has a name that no variable can have.");
  const isPlain = ([name, value]: [string, string]): boolean =>
    !isSecretName(name) && !holdsSecret(value) && !value.includes("${") && !REFERENCE.test(value);
  const plain = variables.filter(isPlain);
  const secret = variables.filter((pair) => !isPlain(pair) && isWrittenOut(pair[1]));
  const passed = variables.filter((pair) => !isPlain(pair) && !isWrittenOut(pair[1]));
  const unset = passed.filter(([name, value]) => referenceIn(value) !== name).map(([name]) => name);
  return {
    server: {
      ...blank(),
      command,
      args,
      ...(cwd && { cwd }),
      ...(plain.length > 0 && { env: Object.fromEntries(plain) }),
      pass_env: passed.map(([name]) => name),
      ...(secret.length > 0 && { secret_env: secret.map(([name]) => name) }),
    },
    ...(secret.length > 0 && { secrets: { variables: Object.fromEntries(secret) } }),
    notes: [
      ...(unset.length > 0
        ? [`Not copied: ${unset.join(", ")}. Set ${unset.length > 1 ? "them" : "it"} in Holdpoint's environment.`]
        : []),
      ...(entry.envFile ? ["Its envFile is not read. Name those variables to hand them on."] : []),
    ],
  };
}

function fromAddress(url: string, { type, headers }: Entry): Conversion {
  if (type === "sse" || /\/sse\/?$/.test(url))
    return leftOut("It uses the older SSE transport. Give its streamable HTTP address.");
  if (holdsSecret(url)) return leftOut("Its address seems to hold a secret.");
  if (!/^https?:\/\//i.test(url) || url.includes("${")) return leftOut("Its address is not a plain http or https one.");
  const server = { ...blank(), url, local_files: false };
  const notes: string[] = [];
  let secrets: TypedSecrets | undefined;
  for (const [header, value] of Object.entries(headers ?? {})) {
    const variable = referenceIn(value.replace(/^Bearer +/i, ""));
    if (!/^authorization$/i.test(header)) notes.push(`Its header ${header} is not sent.`);
    else if (variable && /^Bearer /i.test(value)) server.bearer_token_env = variable;
    else if (isWrittenOut(value)) secrets = { token: value };
    else notes.push("Its token is a placeholder. Enter the token, or sign in.");
  }
  return { server, secrets, notes };
}

function convert(given: unknown): Conversion {
  const { data: entry, error } = Entry.safeParse(given);
  if (!entry) return leftOut(`Its ${String(error.issues[0]?.path[0] ?? "entry")} cannot be read.`);
  if (entry.disabled) return leftOut("It is turned off there.");
  if (entry.command) return fromCommand(entry.command, entry);
  const url = entry.httpUrl ?? entry.url ?? entry.serverUrl;
  return url ? fromAddress(url, entry) : leftOut("It has no command and no address.");
}

function freeName(given: string, taken: ReadonlySet<string>): string {
  const name = given
    .replace(/[^\w-]+/g, "-")
    .replace(/^[-_]+/, "")
    .replace(/^(?![A-Za-z])/, "server")
    .slice(0, 40);
  let free = name;
  for (let count = 2; taken.has(free); count++) free = `${name.slice(0, 35)}-${count}`;
  return free;
}

function parseLeniently(text: string): unknown {
  const errors: ParseError[] = [];
  try {
    // Manuals often show the inside of the object alone.
    const value: unknown = parse(/^\s*"/.test(text) ? `{${text}\n}` : text, errors, { allowTrailingComma: true });
    return errors.length > 0 ? undefined : value;
  } catch {
    return undefined;
  }
}

/** Reads the JSON in which other clients list their servers. No effect or approval is taken over. */
export function importServers(text: string, existing: readonly string[]): { found: FoundServer[] } | { fault: string } {
  if (text.length > MOST_CHARS) return { fault: "That is too long. Paste only the mcpServers part." };
  const whole = parseLeniently(text);
  if (!isMap(whole)) return { fault: "That is not a JSON object." };
  const listed = [whole.mcpServers, whole.servers, Object(whole.mcp).servers].find(isMap);
  const looksLikeServer = (entry: unknown): boolean =>
    isMap(entry) && ["command", "url", "serverUrl", "httpUrl"].some((key) => key in entry);
  const entries = listed ? Object.entries(listed) : Object.entries(whole).filter(([, entry]) => looksLikeServer(entry));
  if (entries.length === 0) return { fault: "It lists no servers under mcpServers." };
  const taken = new Set(existing);
  const found = entries.map(([given, entry]) => {
    const name = freeName(given, taken);
    const { server, secrets, notes } = convert(entry);
    if (!server) return { name: given, server, notes };
    taken.add(name);
    return { name, server, secrets, notes: name === given ? notes : [`Renamed from ${given}.`, ...notes] };
  });
  return { found };
}
