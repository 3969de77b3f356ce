import { createHash } from "node:crypto";
import { z } from "zod";
import type { McpServerSettings } from "../../settings/schema.ts";

/** Where secrets are kept. Only the app has one: a terminal cannot reach the keychain. */
export interface Vault {
  read(slot: string): string | null;
  write(slot: string, text: string | null): Promise<void>;
}

const SignIn = z.object({
  access_token: z.string(),
  refresh_token: z.string().optional(),
  /** Who issued the tokens, and to whom. A refresh goes there, whatever the server names later. */
  issuer: z.string(),
  metadata: z.looseObject({}).optional(),
  client: z.looseObject({ client_id: z.string(), client_secret: z.string().optional() }),
  resource: z.string().optional(),
  /** What the next sign-in asks for: the scopes that were granted, and any that the server has missed since. */
  scope: z.string().optional(),
});
export type SignIn = z.infer<typeof SignIn>;

const Kept = z.object({
  variables: z.record(z.string(), z.string()).optional(),
  token: z.string().optional(),
  sign_in: SignIn.optional(),
});
export type Kept = z.infer<typeof Kept>;

export const SLOT_PREFIX = "mcp ";
/** A shorter secret may well be an ordinary word, and hiding that would garble results. */
export const FEWEST_HIDDEN_IN_RESULTS = 8;

/** Secrets belong to all that decides who receives them. A plain variable can name another host, or load other code. */
export function slotOf(name: string, { url, command, args, cwd, env = {}, pass_env }: McpServerSettings): string {
  const receiver = url ?? [command, args, cwd, Object.entries(env).sort(), [...pass_env].sort()];
  return `${SLOT_PREFIX}${name} ${createHash("sha256").update(JSON.stringify(receiver)).digest("hex")}`;
}

/** One server's secrets. */
export class ServerSecrets {
  readonly slot: string;
  readonly #settings: McpServerSettings;
  readonly #vault: Vault | undefined;
  readonly #given = new Set<string>();

  constructor(name: string, settings: McpServerSettings, vault?: Vault) {
    this.slot = slotOf(name, settings);
    this.#settings = settings;
    this.#vault = vault;
  }

  get kept(): Kept {
    return Kept.parse(JSON.parse(this.#vault?.read(this.slot) ?? "{}"));
  }

  async keep(change: Kept): Promise<void> {
    const text = JSON.stringify({ ...this.kept, ...change });
    await this.#vault?.write(this.slot, text === "{}" ? null : text);
  }

  /** The values of `secret_env`. Throws if one has none. */
  variables(): Record<string, string> {
    const kept = new Map(Object.entries(this.kept.variables ?? {}));
    const pairs = (this.#settings.secret_env ?? []).map((name) => [name, kept.get(name) ?? process.env[name] ?? ""]);
    const lacking = pairs.flatMap(([name, value]) => (value ? [] : name)).join(", ");
    if (lacking)
      throw new Error(
        this.#vault
          ? `it has no value for ${lacking}; enter that in Settings, where a change to how a server starts clears its secrets`
          : `it has no value for ${lacking}, and only the app can reach the keychain; set that in this environment, or start the run in the app`,
      );
    for (const [, value = ""] of pairs) this.#given.add(value);
    return Object.fromEntries(pairs);
  }

  /** The Authorization header, if there is anything to put in it. */
  authorization(): string | undefined {
    const { sign_in, token } = this.kept;
    const { bearer_token_env } = this.#settings;
    const secret = sign_in?.access_token ?? token ?? (bearer_token_env && process.env[bearer_token_env]);
    if (!secret) return undefined;
    const [scheme = ""] = (secret === token && /^[\w-]+ +(?=\S)/.exec(secret)) || [];
    this.#given.add(secret.slice(scheme.length));
    return scheme ? secret : `Bearer ${secret}`;
  }

  /** What to do when a remote server does not let us in. */
  get advice(): string {
    return this.#vault
      ? "sign in to it, or enter its token, in Settings"
      : "only the app can reach the keychain, so start the run there, or put a token in the variable that bearer_token_env names";
  }

  /** Servers quote what they were given, above all in errors. */
  hide(text: string, fewestChars = 1): string {
    return [...this.#given]
      .filter((secret) => secret.length >= fewestChars)
      .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)])
      .sort((a, b) => b.length - a.length)
      .reduce((rest, form) => rest.replaceAll(form, "[secret]"), text);
  }
}
