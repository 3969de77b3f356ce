import type { McpServerSettings, Settings } from "../../engine/settings/schema.ts";
import { type Kept, ServerSecrets, SLOT_PREFIX, slotOf, type Vault } from "../../engine/tools/mcp/secrets.ts";
import type { SecretsState, TypedSecrets } from "../shared/server-secrets.ts";
import type { ApiKeys } from "./api-keys.ts";

/** What is kept, with what the person typed on top. A variable that settings no longer name is dropped. */
function withTyped(kept: Kept, { secret_env = [] }: McpServerSettings, typed: TypedSecrets = {}): Kept {
  const variables = Object.entries({ ...kept.variables, ...typed.variables }).filter(
    (pair): pair is [string, string] => secret_env.includes(pair[0]) && Boolean(pair[1]),
  );
  return {
    ...kept,
    variables: variables.length > 0 ? Object.fromEntries(variables) : undefined,
    token: typed.token === null ? undefined : typed.token?.trim() || kept.token,
  };
}

/** After Settings are saved: secrets follow a server that was only renamed, and those that no server can use are deleted. */
export async function saveSecrets(
  keys: ApiKeys,
  { mcp_servers }: Settings,
  edits: Record<string, { saved_as?: string; secrets?: TypedSecrets }> = {},
): Promise<void> {
  await keys.move(
    Object.entries(mcp_servers).map(([name, server]) => [
      slotOf(edits[name]?.saved_as ?? name, server),
      slotOf(name, server),
    ]),
  );
  const wanted = Object.entries(mcp_servers).map(([name, server]) => {
    const { kept } = new ServerSecrets(name, server, keys);
    const text = JSON.stringify(withTyped(kept, server, edits[name]?.secrets));
    return { slot: slotOf(name, server), text: text === "{}" ? null : text };
  });
  const unused = keys.slots.filter(
    (slot) => slot.startsWith(SLOT_PREFIX) && !wanted.some((each) => each.slot === slot),
  );
  await Promise.all([
    // What a locked keyring hides reads as null, and so stays on disk.
    ...wanted.filter(({ slot, text }) => text !== keys.read(slot)).map(({ slot, text }) => keys.write(slot, text)),
    ...unused.map((slot) => keys.write(slot, null)),
  ]);
}

/** Lets the person try secrets before saving them. Only a renewed sign-in is written back. */
export function trialVault(keys: Vault, name: string, server: McpServerSettings, typed?: TypedSecrets): Vault {
  const secrets = new ServerSecrets(name, server, keys);
  return {
    read: () => JSON.stringify(withTyped(secrets.kept, server, typed)),
    write: (_slot, text) => secrets.keep({ sign_in: JSON.parse(text ?? "{}").sign_in }),
  };
}

export function secretsState(keys: ApiKeys, name: string, server: McpServerSettings): SecretsState {
  const { kept, slot } = new ServerSecrets(name, server, keys);
  const sourceOf = (isKept: boolean, variable: string | null): SecretsState["token"] =>
    isKept ? keys.placeOf(slot) : variable && process.env[variable] ? "environment" : "none";
  const variables = (server.secret_env ?? []).map((each) => [
    each,
    sourceOf(Object.hasOwn(kept.variables ?? {}, each), each),
  ]);
  return {
    variables: Object.fromEntries(variables),
    token: sourceOf(kept.token !== undefined, server.bearer_token_env),
    sign_in: sourceOf(kept.sign_in !== undefined, null),
  };
}
