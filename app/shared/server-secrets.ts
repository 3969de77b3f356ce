import { z } from "zod";

/** Empty leaves what is kept, and null forgets it. */
const Typed = z.string().max(16_000).nullable();

/** An MCP server's secrets on their way from the page. No call sends one back. */
export const TypedSecrets = z.strictObject({
  variables: z.record(z.string(), Typed).optional(),
  token: Typed.optional(),
});
export type TypedSecrets = z.infer<typeof TypedSecrets>;

export type SecretSource = "keychain" | "memory" | "environment" | "none";

/** Where each of a server's secrets comes from. */
export interface SecretsState {
  variables: Record<string, SecretSource>;
  token: SecretSource;
  sign_in: SecretSource;
}
