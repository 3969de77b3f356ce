import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ModelSettings } from "../../engine/settings/schema.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { ApiKeys } from "./api-keys.ts";

const model = ModelSettings.parse({ id: "m", model: "m", base_url: "http://127.0.0.1:1/v1" });
// A test machine has no keyring, so this stands in for the system's.
const keychain = (protects) => ({
  protects: () => protects,
  seal: async (text) => Buffer.from(text).reverse(),
  unseal: async (sealed) => sealed.reverse().toString(),
});

test("a key is sealed where the system protects it, and is never sent to another address", async () => {
  const home = tempDir();
  await new ApiKeys(home, keychain(true)).set(model, "sk-secret");
  expect(readFileSync(join(home, "sealed-keys.json"), "utf8")).not.toContain("sk-secret");
  const restarted = new ApiKeys(home, keychain(true));
  await restarted.load();
  expect([restarted.keyOf(model), restarted.sourceOf(model)]).toEqual(["sk-secret", "keychain"]);
  expect(restarted.keyOf({ ...model, base_url: "http://127.0.0.1:2/v1" })).toBeNull();
});

test("where it does not, the key stays in memory", async () => {
  const home = tempDir();
  const keys = new ApiKeys(home, keychain(false));
  await keys.set(model, "sk-secret");
  expect([keys.keyOf(model), keys.sourceOf(model), readdirSync(home)]).toEqual(["sk-secret", "memory", []]);
});
