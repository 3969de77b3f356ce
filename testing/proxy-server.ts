import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { type AddressInfo, connect, type Server } from "node:net";
import { join } from "node:path";
import { type Duplex, pipeline } from "node:stream";
import { createServer as createTlsServer } from "node:tls";
import { tempDir } from "./temp-dir.ts";

async function listen(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

/** A proxy whose every tunnel leads to `port` on loopback, behind a new certificate for models.test. Needs openssl. */
export async function startProxy(port: number) {
  const folder = tempDir();
  const [key, certificate] = [join(folder, "key.pem"), join(folder, "certificate.pem")];
  const make = "req -x509 -newkey rsa:2048 -nodes -subj /CN=models.test -addext subjectAltName=DNS:models.test";
  execFileSync("openssl", [...make.split(" "), "-keyout", key, "-out", certificate], { stdio: "ignore" });
  const sockets: Duplex[] = [];
  const splice = (socket: Duplex, to: number): void => {
    sockets.push(socket);
    pipeline(socket, connect(to, "127.0.0.1"), socket, () => {});
  };
  const secure = createTlsServer({ key: readFileSync(key), cert: readFileSync(certificate) }, (socket) =>
    splice(socket, port),
  );
  const securePort = await listen(secure);
  const seen: string[] = [];
  const proxy = createServer(({ method, url }, response) => {
    seen.push(`${method} ${url}`);
    response.end("from the proxy");
  }).on("connect", ({ url }, socket) => {
    seen.push(`CONNECT ${url}`);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    splice(socket, securePort);
  });
  return {
    address: `127.0.0.1:${await listen(proxy)}`,
    certificate,
    seen,
    close(): void {
      for (const socket of sockets) socket.destroy();
      secure.close();
      proxy.close().closeAllConnections();
    },
  };
}
