import { serve } from "./web-servers.ts";

/** A webhook's server on loopback. Its address holds a word that must turn up nowhere else. */
export async function startWebhookServer(answer: () => Promise<Response> | Response = () => new Response("ok")) {
  const posts: { path: string; body: Record<string, unknown> }[] = [];
  const { origin, close } = await serve(async (request) => {
    posts.push({ path: request.url.slice(origin.length), body: Object(await request.json()) });
    return answer();
  });
  return { url: `${origin}/hush-topic`, posts, close, events: () => posts.map(({ body }) => body.event) };
}
