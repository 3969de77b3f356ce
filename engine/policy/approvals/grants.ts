import { randomUUID } from "node:crypto";
import { isWithin } from "../../goal/subtree.ts";
import type { Grant } from "./requests.ts";

/** Standing permissions for one tool in one subtree of one run, limited in count and time. */
export class Grants {
  readonly #grants = new Map<string, Grant>();
  readonly #onChange: () => void;

  constructor(onChange: () => void = () => {}) {
    this.#onChange = onChange;
  }

  list(): Grant[] {
    return [...this.#grants.values()].filter((grant) => grant.uses_left > 0 && Date.now() < grant.expires_at);
  }

  add(terms: Omit<Grant, "grant_id">): Grant {
    const grant = { grant_id: randomUUID(), ...terms };
    this.#grants.set(grant.grant_id, grant);
    this.#onChange();
    return grant;
  }

  covering(runId: string, nodeId: string, tool: string): Grant | undefined {
    return this.list().find((each) => each.run_id === runId && each.tool === tool && isWithin(nodeId, each.node_id));
  }

  /** Spends one use of a grant that covers this call, and returns its id. */
  use(runId: string, nodeId: string, tool: string): string | null {
    const grant = this.covering(runId, nodeId, tool);
    if (!grant) return null;
    this.#grants.set(grant.grant_id, { ...grant, uses_left: grant.uses_left - 1 });
    this.#onChange();
    return grant.grant_id;
  }

  /** Returns those of the matching grants that were still live. */
  revoke(matches: (grant: Grant) => boolean): Grant[] {
    const live = this.list().filter(matches);
    for (const grant of this.#grants.values()) if (matches(grant)) this.#grants.delete(grant.grant_id);
    if (live.length > 0) this.#onChange();
    return live;
  }
}
