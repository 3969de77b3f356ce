import type { Refusal } from "../../core/halt.ts";
import type { EventOf, NewEvent } from "../../ledger/events.ts";
import type { BatchItem } from "../../ledger/folds/batch.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { planKeyOf } from "../../plan/leaves.ts";
import { ApprovalDesk } from "../../policy/approvals/desk.ts";
import { Grants } from "../../policy/approvals/grants.ts";
import { CurrentSettings } from "../../settings/current.ts";
import { consentCard } from "../consent.ts";
import { LiveRun } from "../live-run.ts";
import type { Preparation } from "../preparation.ts";
import type { Walk } from "../walk.ts";
import { type Offers, toolboxOf } from "./servers.ts";

type Read =
  | "totals"
  | "callHistory"
  | "lastCalls"
  | "taskEvents"
  | "itemEvents"
  | "earlierItems"
  | "takenKeys"
  | "attemptsAtKeys";

/** All that a dry run may do with the ledger. */
export type LedgerReads = {
  [Name in Read]: (...given: Parameters<Ledger[Name]>) => ReturnType<Ledger[Name]> | Awaited<ReturnType<Ledger[Name]>>;
};

/** The process that would do the run, as a dry run sees it. */
export interface DryHost {
  home: string;
  /** Null when it cannot be opened, which is then the `refusal`. */
  ledger: LedgerReads | null;
  /** Why no run may start at all, such as the kill switch. */
  refusal: Refusal | null;
  asksAtCeilings: boolean;
  acceptsGaps: boolean;
  offers: Offers;
}

type Listed = EventOf<"items_listed">["items"][number] & { batch_item: number; node_id: string | null };

/** Reads the real ledger, and keeps nothing. Whatever else a run might ask of a ledger is missing, and so throws. */
function ledgerOver(real: LedgerReads, listed: readonly Listed[]): Ledger {
  const queuedAt = (nodeId: string): Listed[] => listed.filter(({ node_id, kept }) => node_id === nodeId && !kept);
  const keysAt = (nodeId: string): string[] => queuedAt(nodeId).map(({ key }) => key);
  const standIn: Partial<Ledger> = {
    append: async () => {},
    release: async () => {},
    reserve: async (_charge, windows) => real.totals(windows),
    totals: async (windows) => real.totals(windows),
    taskEvents: async (...given) => real.taskEvents(...given),
    itemEvents: async (...given) => real.itemEvents(...given),
    earlierItems: async (...given) => real.earlierItems(...given),
    async takenItems({ node_id }, continues) {
      const taken = new Set(await real.takenKeys(node_id, keysAt(node_id), continues));
      return queuedAt(node_id).flatMap(({ key, batch_item }) => (taken.has(key) ? batch_item : []));
    },
    otherAttempts: async ({ node_id }, continues) => real.attemptsAtKeys(keysAt(node_id), continues),
    // Asked only for the answers of finished items, which here are those that are kept.
    async batchItems({ node_id, after = -1 }) {
      const items = listed.flatMap(({ batch_item, label, kept, ...item }): BatchItem | [] => {
        if (!kept || item.node_id !== node_id || batch_item <= after) return [];
        const unspent = { code: "", message: "", tokens: 0, cost_usd: 0 };
        return { ...unspent, batch_item, node_id, label, state: "done", output: kept.output, kept_from: kept.run_id };
      });
      return { items, total: -1 };
    },
  };
  return standIn as Ledger;
}

/**
 * Gives `work` a run that is on no record, has nobody to ask, and can reach neither a model nor a server. Null when
 * the plan is too far from starting to have one.
 */
export async function withDryRun<T>(
  preparation: Preparation,
  host: DryHost,
  work: (walk: Walk) => Promise<T>,
  hear: (event: NewEvent) => void = () => {},
): Promise<T | null> {
  const { frozen: plan, leaves, settings, model, files } = preparation;
  if (!files || !host.ledger) return null;
  const continuation = preparation.continuation.forDryRun(plan.nodes);
  const continues = continuation.earlier?.run_ids ?? [];
  const listed: Listed[] = [];
  const info = model?.info ?? { name: "", provider: "", scripted: false, price: null };
  const run = new LiveRun(
    {
      title: "",
      source: "plan",
      host: "library",
      plan,
      plan_key: planKeyOf(plan),
      model: info,
      policy: settings.policy,
      continues: continues.at(-1) ?? null,
    },
    { leaves, settings, continues, asksAtCeilings: host.asksAtCeilings },
    {
      ledger: ledgerOver(host.ledger, listed),
      desk: new ApprovalDesk(
        () => {},
        async () => null,
      ),
      grants: new Grants(() => {}),
      settings: new CurrentSettings(host.home),
      stop: { refusal: async () => null, refusalNow: () => null },
      onEvent(event) {
        if (event.kind === "items_listed")
          for (const [index, item] of event.items.entries())
            listed.push({ ...item, batch_item: event.from + index, node_id: event.node_id });
        hear(event);
      },
      onStream() {},
      onLedgerFailure() {},
      onEnded() {},
    },
  );
  try {
    continuation.carryInto(run);
    const question = consentCard(plan, leaves, files, settings)?.question;
    if (question?.kind === "consent") run.allowed = { ...run.allowed, limits: question.limits };
    const complete = (): never => {
      throw new Error("A dry run asks no model.");
    };
    const mute = { nativeTools: false, maxOutputTokens: 0, ...model, info, complete };
    const toolbox = toolboxOf(preparation, host.offers);
    return await work({ run, model: mute, resumesScript: false, settings, files, toolbox, continuation });
  } finally {
    await run.finish({ status: "blocked", output: "", code: "G6_E_AGENT_DRY_RUN", message: "", suggested_action: "" });
  }
}
