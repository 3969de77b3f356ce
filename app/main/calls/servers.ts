import { Halt, messageOf } from "../../../engine/core/halt.ts";
import { ServerSecrets } from "../../../engine/tools/mcp/secrets.ts";
import { openInBrowser } from "../browser.ts";
import { secretsState, trialVault } from "../server-keys.ts";
import type { CallContext, Calls } from "./context.ts";

const SIGN_IN_MINUTES = 10;

/** What the Settings screen asks about an MCP server, saved or not. */
export function serverCalls({ engine, keys }: CallContext) {
  /** By the server's slot. */
  const signingIn = new Map<string, AbortController>();
  const requireRunning = (): void => {
    const refusal = engine.stop.refusalNow();
    if (refusal) throw refusal;
  };
  return {
    async listMcpTools({ name, saved_as = name, server, secrets }) {
      requireRunning();
      const { listTools } = await import("../../../engine/tools/mcp/listing.ts");
      const tools = await listTools(name, server, trialVault(keys, saved_as, server, secrets));
      return tools.map((tool) => ({
        name: tool.name.slice(name.length + 1),
        description: tool.description,
        claims: tool.claims ?? null,
      }));
    },
    serverSecrets: ({ name, server }) => secretsState(keys, name, server),
    async signIn({ name, server }) {
      requireRunning();
      const secrets = new ServerSecrets(name, server, keys);
      const cancel = new AbortController();
      signingIn.get(secrets.slot)?.abort();
      signingIn.set(secrets.slot, cancel);
      const late = AbortSignal.timeout(SIGN_IN_MINUTES * 60_000);
      try {
        const { signIn } = await import("../../../engine/tools/mcp/sign-in.ts");
        const signal = AbortSignal.any([cancel.signal, late]);
        await signIn(server, secrets, { open: openInBrowser, signal });
      } catch (error) {
        if (cancel.signal.aborted) return null;
        const why = late.aborted ? `it was not finished in ${SIGN_IN_MINUTES} minutes` : messageOf(error).slice(0, 300);
        throw new Halt("G6_E_INPUT_VALIDATION", `The sign-in to ${name} failed: ${why}.`);
      }
      return null;
    },
    async signOut({ name, server }) {
      const secrets = new ServerSecrets(name, server, keys);
      signingIn.get(secrets.slot)?.abort();
      await secrets.keep({ sign_in: undefined });
      return null;
    },
  } satisfies Partial<Calls>;
}
