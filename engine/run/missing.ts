import { Halt, messageOf } from "../core/halt.ts";
import { PRESETS } from "../models/presets.ts";
import type { Model } from "../models/types.ts";
import type { McpServerSettings } from "../settings/schema.ts";
import { keySlotOf, readSealedKeys } from "../settings/sealed-keys.ts";
import { ServerSecrets, type Vault } from "../tools/mcp/secrets.ts";
import { FROM_FLAGS } from "./choose-model.ts";

interface Wanted {
  model: Model | null;
  servers: ReadonlyMap<string, McpServerSettings>;
  /** Those that the plan `needs`. */
  variables: readonly string[];
  workspaces: readonly string[];
}

/** One thing that is missing, and what to set. */
type Lack = [code: string, message: string, advice: string];

const KEY_NAME = /key|token|secret|passw|credential/i;

const isUnset = (name: string): boolean => process.env[name] === undefined;
const setHere = (names: readonly string[]): string => `Set ${names.join(", ")} in this environment.`;

const alwaysWantsKey = (url: string): boolean =>
  PRESETS.some(({ api_key_env, base_url }) => api_key_env && URL.parse(base_url)?.host === new URL(url).host);

function keyLacks(model: Model | null, isSealed: (slot: string) => boolean, inApp: boolean): Lack[] {
  if (!model?.keyless || !model.origin || !("endpoint" in model.origin)) return [];
  const { endpoint } = model.origin;
  const { id, api_key_env: variable } = endpoint;
  const sealed = isSealed(keySlotOf(endpoint));
  // Flags name a variable whether or not their server wants a key, and a local server seldom does.
  const mayDoWithout = id === FROM_FLAGS || endpoint.local || (!variable && !sealed);
  if (mayDoWithout && !alwaysWantsKey(endpoint.base_url)) return [];
  const set = variable ? setHere([variable]) : "Name a variable for its key in Settings (api_key_env), and set it.";
  if (inApp) return [["G6_E_KEY_MISSING", `The model ${id} has no key.`, "Enter it in Settings, or set its variable."]];
  const where = sealed ? ": its key is in the app's keychain, which only the app can reach" : "";
  return [["G6_E_KEY_MISSING", `The model ${id} has no key here${where}.`, set]];
}

async function serverLacks(
  name: string,
  server: McpServerSettings,
  secrets: ServerSecrets,
  { sealed, workspaces }: { sealed: boolean; workspaces: readonly string[] },
): Promise<Lack[]> {
  const lacks: Lack[] = [];
  const lack = (why: string, advice = ""): void =>
    void lacks.push(["G6_E_AGENT_SMOLAGENTS_TOOL_MISSING", `The MCP server ${name} cannot be used: ${why}.`, advice]);
  if (server.command === undefined) {
    const variable = server.bearer_token_env;
    if (secrets.authorization() === undefined && (variable || sealed))
      lack(`it has no sign-in or token; ${secrets.advice}`, variable ? setHere([variable]) : "");
    return lacks;
  }
  // Others, such as HTTPS_PROXY, are handed on only where they are set.
  const unset = server.pass_env.filter(
    (variable) => KEY_NAME.test(variable) && isUnset(variable) && server.env?.[variable] === undefined,
  );
  if (unset.length > 0) lack(`its pass_env names ${unset.join(", ")}`, setHere(unset));
  const { requireProgram } = await import("../tools/mcp/launch.ts");
  for (const check of [() => secrets.variables(), () => requireProgram(server, workspaces)]) {
    try {
      check();
    } catch (error) {
      lack(messageOf(error), `Check the MCP server ${name} in Settings.`);
    }
  }
  return lacks;
}

/**
 * The keys, variables and programs that any task needs and this process lacks. It starts and contacts nothing.
 * They make one refusal, so that a job in cron is not mended one night at a time.
 */
export async function whatIsMissing(wanted: Wanted, home: string, vault?: Vault): Promise<Halt | null> {
  const { model, servers, variables, workspaces } = wanted;
  const sealedKeys = readSealedKeys(home);
  const isSealed = (slot: string): boolean => Object.hasOwn(sealedKeys, slot);
  const lacks = keyLacks(model, isSealed, vault !== undefined);
  for (const [name, server] of servers) {
    const secrets = new ServerSecrets(name, server, vault);
    lacks.push(...(await serverLacks(name, server, secrets, { sealed: isSealed(secrets.slot), workspaces })));
  }
  const unset = [...new Set(variables)].filter(isUnset);
  if (unset.length > 0) lacks.push(["G6_E_KEY_MISSING", `The plan needs ${unset.join(", ")}.`, setHere(unset)]);
  const joined = (part: 1 | 2): string => [...new Set(lacks.map((lack) => lack[part]))].filter(Boolean).join(" ");
  return lacks[0] ? new Halt(lacks[0][0], joined(1), joined(2)) : null;
}
