// The gateway's thread. A request may have megabytes, and reading it must not keep the kill switch waiting.
import { httpFetch } from "../../core/http.ts";
import { serveAtOnce } from "../../core/threads/serve.ts";
import type { Overseer } from "./oversight.ts";
import { GatewayServer } from "./server.ts";

const api = {
  async listen(key: string): Promise<number> {
    const port = await new GatewayServer(overseer, key).listen();
    // Loads the HTTP client while the program starts, and not in its first call. The request is refused.
    httpFetch(`http://127.0.0.1:${port}/`).then(
      (response) => response.text(),
      () => {},
    );
    return port;
  },
};
export type GatewayApi = typeof api;

const calls = serveAtOnce(({ method, args }) => Reflect.get(api, method)(...args));
const overseer = new Proxy({} as Overseer, {
  get:
    (_none, method: string) =>
    (...args: unknown[]) =>
      calls.$call(method, ...args),
});
