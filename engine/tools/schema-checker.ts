import { messageOf } from "../core/halt.ts";
import { Thread } from "../core/threads/thread.ts";
import type { Fit } from "./json-schema.ts";
import type { JsonSchema } from "./schema-dialects.ts";
import type { SchemaWork } from "./schema-worker.ts";

/** Checks values against one server's schemas, under a time limit and off the thread that holds the kill switch. */
export class SchemaChecker {
  readonly #thread = new Thread<SchemaWork>({
    script: "tools/schema-worker",
    argv: [],
    name: "The schema checker",
    code: "G6_E_AGENT_TOOL_FAILED",
    restarts: true,
  });

  async fit(schema: JsonSchema, value: unknown): Promise<Fit> {
    try {
      return await this.#thread.method("fit")(JSON.stringify(schema), JSON.stringify(value));
    } catch (error) {
      return { unchecked: messageOf(error), late: false };
    }
  }

  /** It does not wait for a check that is under way. */
  close(): Promise<void> {
    return this.#thread.close();
  }
}
