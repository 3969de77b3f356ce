import { randomBytes } from "node:crypto";
import { z } from "zod";

const required = z.string().trim().min(1);

const Terms = z
  .strictObject({
    reviewer_id: required,
    scope: required,
    decision: z.enum(["approved", "rejected"]).default("approved"),
    /** Null or 0: it never expires. */
    ttl_seconds: z.number().min(0).nullable().default(86_400),
    /** Null: usable in any run. */
    run_id: z.string().nullable().default(null),
    single_use: z.boolean().default(true),
    issuer_kind: z.enum(["human", "policy_oracle"]).default("human"),
    note: z.string().trim().default(""),
    policy_version: z.string().trim().default(""),
    disclosure: z.string().default(""),
    acknowledgement: z.string().default(""),
  })
  .refine(
    (terms) => terms.issuer_kind === "human" || terms.policy_version !== "",
    "a policy_oracle needs a policy_version",
  );

/** Times are epoch seconds. `approval_id` is a bearer secret. */
export type ApprovalRecord = Readonly<
  Omit<z.output<typeof Terms>, "ttl_seconds"> & {
    approval_id: string;
    created_at: number;
    expires_at: number | null;
    consumed_at: number | null;
    revoked_at: number | null;
  }
>;

const now = (): number => Date.now() / 1000;

/** Holds approvals in this process's memory alone, so that no file or database row can stand in for one. */
export class ApprovalAuthority {
  readonly #records = new Map<string, ApprovalRecord>();

  issue(given: z.input<typeof Terms>): ApprovalRecord {
    const { ttl_seconds, ...terms } = Terms.parse(given);
    const created_at = now();
    return this.#store({
      ...terms,
      approval_id: randomBytes(32).toString("base64url"),
      created_at,
      expires_at: ttl_seconds ? created_at + ttl_seconds : null,
      consumed_at: null,
      revoked_at: null,
    });
  }

  check(
    id: string,
    scope: string,
    options: { runId?: string | null; consume?: boolean; requireHuman?: boolean } = {},
  ): boolean {
    const { runId = null, consume = false, requireHuman = true } = options;
    const record = this.#records.get(id);
    if (!record || record.scope !== scope || (requireHuman && record.issuer_kind !== "human")) return false;
    if (record.run_id !== null && record.run_id !== runId) return false;
    const spent = record.single_use && record.consumed_at !== null;
    const expired = record.expires_at !== null && now() >= record.expires_at;
    if (record.decision !== "approved" || record.revoked_at !== null || spent || expired) return false;
    if (consume) this.#store({ ...record, consumed_at: now() });
    return true;
  }

  revoke(id: string): boolean {
    const record = this.#records.get(id);
    if (!record || record.revoked_at !== null) return false;
    this.#store({ ...record, revoked_at: now() });
    return true;
  }

  /** Forgets every approval that is pinned to this run. */
  revokeRun(runId: string): void {
    for (const record of this.#records.values()) if (record.run_id === runId) this.#records.delete(record.approval_id);
  }

  /** The record, whether or not it is still good. */
  resolve(id: string): ApprovalRecord | null {
    return this.#records.get(id) ?? null;
  }

  /** Every record without its secret. */
  auditView(): Omit<ApprovalRecord, "approval_id">[] {
    return [...this.#records.values()].map(({ approval_id: _secret, ...record }) => record);
  }

  #store(record: ApprovalRecord): ApprovalRecord {
    this.#records.set(record.approval_id, Object.freeze(record));
    return record;
  }
}
