import { lastDelivery, noteDelivery } from "../../../engine/webhooks/deliveries.ts";
import { TEST_NEWS } from "../../../engine/webhooks/news.ts";
import { post } from "../../../engine/webhooks/post.ts";
import { cronLine } from "../cron-line.ts";
import type { CallContext, Calls } from "./context.ts";

export function unattendedCalls({ engine: { home }, documents }: CallContext) {
  return {
    testWebhook: async (webhook) => noteDelivery(home, webhook.url, (await post(webhook, TEST_NEWS))?.why ?? null),
    lastDelivery: ({ url }) => lastDelivery(home, url),
    cronLine({ path, model_id }) {
      documents.requireKnown(path);
      return cronLine({ plan: path, home, model: model_id });
    },
  } satisfies Partial<Calls>;
}
