import { afterEach, expect, test, vi } from "vitest";
import { Settings } from "../../settings/schema.ts";
import { ADDRESSES } from "./environment.ts";
import { Providers } from "./providers.ts";

const NAMES = Object.values(ADDRESSES).flat();
afterEach(() => vi.unstubAllEnvs());

function baseWith(name, address) {
  for (const each of NAMES) vi.stubEnv(each, each === name ? address : undefined);
  for (const key of ["OPENAI_API_KEY", "ANTHROPIC_API_KEY"]) vi.stubEnv(key, "a-key");
  const providers = new Providers(Settings.parse({}), null, () => "a-key");
  return providers.route(name.startsWith("OPENAI") ? "chat" : "messages", "m").upstream.base;
}

test.each(NAMES)("with no model in settings, requests go where %s says", (name) => {
  expect(baseWith(name, "http://127.0.0.1:9/v1")).toBe("http://127.0.0.1:9/v1");
  expect(() => baseWith(name, "nonsense")).toThrow(`${name} is not a provider's address`);
});
