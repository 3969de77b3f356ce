import { readFile } from "node:fs/promises";
import { extname, join } from "node:path";
import { app, protocol, session } from "electron";

export const PAGE_URL = "app://holdpoint/index.html";

const BUNDLE = join(import.meta.dirname, "..", "renderer");
const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".ttf": "font/ttf",
};
// Inline styles are allowed because Monaco writes style elements and attributes that carry no nonce.
const POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; font-src 'self'; img-src 'self' data:; " +
  "worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/** Origins cannot be compared: Node gives every app:// address the origin "null". */
export function isOurPage(address: string): boolean {
  const url = URL.parse(address);
  return url?.protocol === "app:" && url.host === "holdpoint";
}

export function registerScheme(): void {
  protocol.registerSchemesAsPrivileged([
    { scheme: "app", privileges: { standard: true, secure: true, codeCache: true } },
  ]);
}

async function serve({ url }: Request): Promise<Response> {
  const { pathname } = new URL(url);
  const type = TYPES[extname(pathname)];
  const inBundle = isOurPage(url) && /^\/(assets\/)?\w[\w.-]*$/.test(pathname);
  const body = type && inBundle ? await readFile(join(BUNDLE, pathname)).catch(() => null) : null;
  if (!type || !body) return new Response(null, { status: 404 });
  return new Response(body, { headers: { "content-type": type, "content-security-policy": POLICY } });
}

/** The page gets the bundle and nothing else: no permission, no navigation, no new window. */
export function lockDown(): void {
  protocol.handle("app", serve);
  session.defaultSession.setPermissionRequestHandler((_contents, _permission, grant) => grant(false));
  session.defaultSession.setPermissionCheckHandler(() => false);
  // Otherwise the spell checker downloads dictionaries.
  session.defaultSession.setSpellCheckerLanguages([]);
  app.on("web-contents-created", (_event, contents) => {
    contents.setWindowOpenHandler(() => ({ action: "deny" }));
    contents.on("will-navigate", (event) => {
      if (event.url !== PAGE_URL) event.preventDefault();
    });
    contents.on("will-attach-webview", (event) => event.preventDefault());
  });
}
