import {
  Client,
  type jsonSchemaValidator,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  type Transport,
} from "@modelcontextprotocol/client";
import { VERSION } from "../../core/version.ts";

const MOST_PAGES = 100;

/** The SDK would compile and run output schemas on this thread, so it is given nothing to do. */
const CHECKS_NOTHING: jsonSchemaValidator = {
  getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
};

interface Handshake {
  isProgram: boolean;
  /** Makes the transport for one attempt, and readies its client. */
  prepare(client: Client): Transport;
  signal?: AbortSignal;
  timeout: number;
}

async function attempt(mode: "legacy" | "auto", { prepare, signal, timeout }: Handshake): Promise<Client> {
  signal?.throwIfAborted();
  const client = new Client(
    { name: "holdpoint", version: VERSION },
    { jsonSchemaValidator: CHECKS_NOTHING, versionNegotiation: { mode }, listMaxPages: MOST_PAGES },
  );
  const transport = prepare(client);
  // The SDK's question about revisions does not heed the signal.
  const close = (): void => void transport.close();
  signal?.addEventListener("abort", close);
  try {
    await client.connect(transport, { signal, timeout });
    return client;
  } catch (error) {
    await transport.close();
    throw error;
  } finally {
    signal?.removeEventListener("abort", close);
  }
}

/**
 * Connects in a revision that the server speaks: `auto` asks for 2026-07-28, and `legacy` opens as the older ones do.
 * A program gets the older opening first, since many exit or stay silent if anything else comes before it.
 */
export async function shakeHands(handshake: Handshake): Promise<Client> {
  const [first, second] = handshake.isProgram ? (["legacy", "auto"] as const) : (["auto", "legacy"] as const);
  try {
    return await attempt(first, handshake);
  } catch (error) {
    const undecided = error instanceof SdkError && error.code === SdkErrorCode.EraNegotiationFailed;
    if (undecided || error instanceof ProtocolError) return attempt(second, handshake);
    throw error;
  }
}
