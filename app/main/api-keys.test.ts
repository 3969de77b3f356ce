import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ModelSettings } from "../../engine/settings/schema.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { ApiKeys } from "./api-keys.ts";
import { saveModelKeys } from "./model-keys.ts";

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

const settingsOf = (...ids) => ({ models: ids.map((id) => ({ ...model, id })) });
async function keysAfter(chain, after, edits) {
  const home = tempDir();
  const opened = async (used) => {
    const keys = new ApiKeys(home, used);
    await keys.load();
    return keys;
  };
  const first = await opened(keychain(true));
  for (const id of ["a", "b"]) await first.set({ ...model, id }, `key of ${id}`);
  await saveModelKeys(await opened(chain), settingsOf("a", "b"), after, edits);
  const restarted = await opened(keychain(true));
  return [restarted.slots.length, ...after.models.map((each) => restarted.keyOf(each))];
}

test.each([
  ["open", keychain(true)],
  ["locked", { ...keychain(true), unseal: () => Promise.reject(new Error("locked")) }],
])("a key follows its model's name, with the keyring %s", async (_state, chain) => {
  const swapped = { a: { saved_as: "b" }, b: { saved_as: "a" } };
  expect(await keysAfter(chain, settingsOf("a", "b"), swapped)).toEqual([2, "key of b", "key of a"]);
  expect(await keysAfter(chain, settingsOf("c"), { c: { saved_as: "a" } })).toEqual([1, "key of a"]);
  expect(await keysAfter(chain, settingsOf("a", "b"), { a: { key: null }, b: { key: "" } })).toEqual([
    1,
    null,
    "key of b",
  ]);
});

test("a renamed model's key does not follow it to another address", async () => {
  const moved = { models: [{ ...model, id: "c", base_url: "http://127.0.0.1:2/v1" }] };
  expect((await keysAfter(keychain(true), moved, { c: { saved_as: "a" } }))[1]).toBeNull();
});
