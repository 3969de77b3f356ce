import { isDeepStrictEqual } from "node:util";
import { writeAtomically } from "../../engine/core/document/write.ts";
import { keyFromEnvironment } from "../../engine/run/choose-model.ts";
import type { ModelSettings } from "../../engine/settings/schema.ts";
import { readSealedKeys, sealedKeysPath, keySlotOf as slotOf } from "../../engine/settings/sealed-keys.ts";
import type { SettingsState } from "../shared/ipc.ts";
import type { Keychain } from "./keychain.ts";

/** API keys and MCP servers' secrets: encrypted on disk if the system has a keychain, and otherwise only in memory. */
export class ApiKeys {
  readonly #home: string;
  readonly #keychain: Keychain;
  readonly #keys = new Map<string, string>();
  #sealed: Record<string, string> = {};
  #writing: Promise<void> = Promise.resolve();

  constructor(home: string, keychain: Keychain) {
    this.#home = home;
    this.#keychain = keychain;
  }

  async load(): Promise<void> {
    this.#sealed = readSealedKeys(this.#home);
    for (const [slot, sealed] of Object.entries(this.#sealed)) {
      // A key that cannot be decrypted, as when the keyring is locked, shows as missing and stays on disk.
      const key = await this.#keychain.unseal(Buffer.from(sealed, "base64")).catch(() => null);
      if (key) this.#keys.set(slot, key);
    }
  }

  keyOf(model: ModelSettings): string | null {
    return this.#keys.get(slotOf(model)) ?? keyFromEnvironment(model);
  }

  sourceOf(model: ModelSettings): SettingsState["keys"][string] {
    if (this.#keys.has(slotOf(model))) return this.placeOf(slotOf(model));
    return keyFromEnvironment(model) ? "environment" : "none";
  }

  set(model: ModelSettings, key: string | null): Promise<void> {
    return this.write(slotOf(model), key);
  }

  get slots(): string[] {
    return [...new Set([...this.#keys.keys(), ...Object.keys(this.#sealed)])];
  }

  /** By slot, for the dry run's thread, which must know what a run would lack. */
  get held(): ReadonlyMap<string, string> {
    return this.#keys;
  }

  placeOf(slot: string): "keychain" | "memory" {
    return this.#sealed[slot] ? "keychain" : "memory";
  }

  read(slot: string): string | null {
    return this.#keys.get(slot) ?? null;
  }

  /** Takes effect at once, and reaches the disk in turn: a run may renew a token while Settings are being saved. */
  write(slot: string, key: string | null): Promise<void> {
    if (key === null) this.#keys.delete(slot);
    else this.#keys.set(slot, key);
    const store = (): Promise<void> => this.#store(slot, key);
    this.#writing = this.#writing.then(store, store);
    return this.#writing;
  }

  /** Moves what slots hold, all at once, and deletes what has nowhere to go. It needs no keyring, which may be locked. */
  move(moves: [from: string, to: string | null][]): Promise<void> {
    const apply = (held: Map<string, string>): Map<string, string> => {
      const taken = moves.map(([from, to]) => [to, held.get(from)] as const);
      for (const [from] of moves) held.delete(from);
      for (const [to, value] of taken) if (to !== null && value !== undefined) held.set(to, value);
      return held;
    };
    apply(this.#keys);
    const store = (): void => {
      const sealed = Object.fromEntries(apply(new Map(Object.entries(this.#sealed))));
      if (!isDeepStrictEqual(sealed, this.#sealed))
        writeAtomically(sealedKeysPath(this.#home), JSON.stringify(sealed), 0o600);
      this.#sealed = sealed;
    };
    this.#writing = this.#writing.then(store, store);
    return this.#writing;
  }

  async #store(slot: string, key: string | null): Promise<void> {
    const { [slot]: replaced, ...sealed } = this.#sealed;
    if (key !== null && this.#keychain.protects()) sealed[slot] = (await this.#keychain.seal(key)).toString("base64");
    if (replaced || sealed[slot]) writeAtomically(sealedKeysPath(this.#home), JSON.stringify(sealed), 0o600);
    this.#sealed = sealed;
  }
}
