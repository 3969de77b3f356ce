import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { promisify } from "node:util";
import { Agent } from "undici";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { startProxy } from "../../testing/proxy-server.ts";
import { httpFetch } from "./http.ts";

const server = createServer(({ url }, response) => {
  if (url === "/home") response.writeHead(302, { location: `http://127.0.0.1:${port}/` });
  response.end("from the server");
});
await once(server.listen(0, "127.0.0.1"), "listening");
const { port } = server.address();
afterAll(() => server.close().closeAllConnections());

test("the limits of 300 s on silence are lifted", async () => {
  const dispatch = vi.spyOn(Agent.prototype, "dispatch");
  onTestFinished(() => dispatch.mockRestore());
  expect(await (await httpFetch(new Request(`http://127.0.0.1:${port}/`))).text()).toBe("from the server");
  expect(dispatch.mock.calls[0][0]).toMatchObject({ headersTimeout: 0, bodyTimeout: 0 });
});

// Variables and certificates are read once, so each case has a process, in which every name leads to loopback.
const CHILD = `
import dns from "node:dns";
import { httpFetch } from ${JSON.stringify(new URL("http.ts", import.meta.url))};
dns.lookup = (_name, _options, done) => done(null, [{ address: "127.0.0.1", family: 4 }]);
console.log(await httpFetch(process.argv[1]).then((response) => response.text(), (error) => error.cause.code));
process.exit();`;

// Only on Linux can a variable name the system's certificates.
describe.runIf(process.platform === "linux")("behind a proxy", () => {
  let proxy: Awaited<ReturnType<typeof startProxy>>;
  beforeAll(async () => {
    proxy = await startProxy(port);
    return () => proxy.close();
  });
  const tunnel = ["CONNECT models.test:443"];

  test.each([
    ["http://models.test/a", "HTTP_PROXY=http://PROXY", "from the proxy", ["GET http://models.test/a"]],
    ["http://models.test/a", "http_proxy=PROXY", "from the proxy", ["GET http://models.test/a"]],
    ["https://models.test", "https_proxy= HTTPS_PROXY=http://PROXY SSL_CERT_FILE=CERT", "from the server", tunnel],
    ["https://models.test", "https_proxy=http://PROXY NODE_EXTRA_CA_CERTS=CERT", "from the server", tunnel],
    ["https://models.test", "HTTPS_PROXY=http://PROXY", "DEPTH_ZERO_SELF_SIGNED_CERT", tunnel],
    [
      "https://other.test",
      "HTTPS_PROXY=PROXY SSL_CERT_FILE=CERT",
      "ERR_TLS_CERT_ALTNAME_INVALID",
      ["CONNECT other.test:443"],
    ],
    ["http://models.test:PORT", "HTTP_PROXY=PROXY NO_PROXY=other,.test", "from the server", []],
    ["http://models.test:PORT", "HTTP_PROXY=PROXY no_proxy=*", "from the server", []],
    ["http://127.0.0.1:PORT", "HTTP_PROXY=PROXY NO_PROXY=other", "from the server", []],
    ["http://localhost:PORT", "HTTP_PROXY=PROXY", "from the server", []],
    ["https://models.test/home", "HTTP_PROXY=PROXY SSL_CERT_FILE=CERT", "from the server", tunnel],
    ["http://models.test", "HTTP_PROXY=http://[", "EPROXY", []],
  ])("%s with %s gives %s", async (url, variables, said, seen) => {
    const fill = (text) =>
      text
        .replace("PORT", port)
        .replace(/PROXY$/, proxy.address)
        .replace(/CERT$/, proxy.certificate);
    const pairs = variables.split(" ").map((pair) => pair.split("="));
    const env = Object.fromEntries(pairs.map(([name, value]) => [name, fill(value)]));
    const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", CHILD, fill(url)], {
      env,
    });
    expect([stdout.trim(), proxy.seen.splice(0)]).toEqual([said, seen]);
  });
});
