import { httpFetch } from "../core/http.ts";
import type { WebhookSettings } from "../settings/schema.ts";
import type { News } from "./news.ts";

const ANSWER_MS = 10_000;
/** Of the text as JSON. A block of Slack's takes 3,000 characters, and an older ntfy a body of 4,096 bytes. */
const MOST_BYTES = 2800;
/** With these nothing was sent, so another attempt cannot tell a person twice. */
const NOT_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(NET|HOST)UNREACH|UND_ERR_CONNECT_TIMEOUT)$/;

/** `why` never holds the address, which is often a secret, or the server's own words, which may quote it. */
export interface PostFailure {
  why: string;
  /** Whether a later attempt may work, and cannot be a second copy. */
  mayPass: boolean;
  answered?: boolean;
}

/** Slack makes mentions and links of what stands between < and >. */
const forSlack = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function fitted(text: string, encode = (plain: string): string => plain): string {
  const fits = Buffer.byteLength(JSON.stringify(encode(text))) <= MOST_BYTES;
  return fits ? encode(text) : fitted(`${text.slice(0, text.length * 0.9).toWellFormed()}…`, encode);
}

function formatOf({ url, format }: WebhookSettings): NonNullable<WebhookSettings["format"]> {
  const { hostname } = new URL(url);
  return format ?? (hostname === "hooks.slack.com" ? "slack" : hostname.startsWith("ntfy.") ? "ntfy" : "json");
}

function requestFor(webhook: WebhookSettings, { event, title, lines, details, facts }: News): [URL, object] {
  const url = new URL(webhook.url);
  const message = [...lines, ...(webhook.details ? details : [])].join("\n");
  const text = fitted(`${title}\n${message}`, forSlack);
  switch (formatOf(webhook)) {
    case "json":
      return [url, { event, ...facts, title, message: fitted(message), text }];
    case "slack": {
      // Slack shows the block, in which it formats nothing. `text` is for its notification.
      const blocks = [{ type: "section", text: { type: "plain_text", text, emoji: false } }];
      return [url, { text, blocks, unfurl_links: false, unfurl_media: false }];
    }
    case "ntfy": {
      // ntfy reads JSON only at its root, with the topic in the body.
      const path = url.pathname.split("/").filter(Boolean);
      const topic = path.pop();
      url.pathname = [...path, ""].join("/");
      return [url, { topic, title, message: fitted(message), priority: event === "needs_person" ? 4 : 3 }];
    }
  }
}

/** Null when the server took it. Never rejects. */
export async function post(webhook: WebhookSettings, news: News, giveUp?: AbortSignal): Promise<PostFailure | null> {
  const timeout = AbortSignal.timeout(ANSWER_MS);
  try {
    const [url, body] = requestFor(webhook, news);
    const response = await httpFetch(url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
      redirect: "manual",
      signal: giveUp ? AbortSignal.any([giveUp, timeout]) : timeout,
    });
    void response.body?.cancel().catch(() => {});
    const { ok, status } = response;
    if (ok) return null;
    const redirect = status < 400 ? ", a redirect, which is not followed" : "";
    return {
      why: `Its server answered ${status}${redirect}.`,
      mayPass: status === 429 || status === 503,
      answered: true,
    };
  } catch (error) {
    if (timeout.aborted || giveUp?.aborted) return { why: "Its server did not answer in time.", mayPass: false };
    const { code = "" } = Object(Object(error).cause) as { code?: string };
    return { why: `Its server could not be reached${code && ` (${code})`}.`, mayPass: NOT_CONNECTED.test(code) };
  }
}
