import { readEarlier } from "../../../engine/run/continuing/earlier.ts";
import { lookAtServers, quietHostOf } from "../../../engine/run/dry-run/engine-host.ts";
import type { Offers } from "../../../engine/run/dry-run/servers.ts";
import { updateSettings } from "../../../engine/settings/store.ts";
import type { CallContext, Calls } from "./context.ts";

export function dryRunCalls({ engine, keys, documents, plans, previews }: CallContext) {
  /** What each server offered when the person last had it checked. */
  let offers: Offers = new Map();
  return {
    async previewPlan({ document, model_id, continues, drop }) {
      documents.requireKnown(document.path);
      const earlier = continues ? await readEarlier(engine.ledger, continues) : null;
      // Start cannot be pressed until any gaps are accepted.
      const { ledger, ...host } = await quietHostOf(engine, { acceptGaps: true });
      const facts = { ...host, offers, held: keys.held, hasLedger: ledger !== null };
      return previews.method("preview")(document, { model: model_id, earlier, drop }, facts);
    },
    async checkServers({ document }) {
      documents.requireKnown(document.path);
      const seen = await lookAtServers(engine, await engine.prepare(await plans.parse(document)));
      offers = new Map([...offers, ...seen]);
      return null;
    },
    priceEarlierCalls({ model, price }) {
      updateSettings(engine.home, ({ earlier_prices }) => ({ earlier_prices: { ...earlier_prices, [model]: price } }));
      return null;
    },
  } satisfies Partial<Calls>;
}
