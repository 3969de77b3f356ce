import { safeStorage } from "electron";

interface Calls {
  encryptString(text: string): Buffer;
  decryptString(sealed: Buffer): string;
  encryptStringAsync?(text: string): Promise<Buffer>;
  decryptStringAsync?(sealed: Buffer): Promise<{ result: string }>;
}

export interface Keychain {
  protects(): boolean;
  seal(text: string): Promise<Buffer>;
  unseal(sealed: Buffer): Promise<string>;
}

// Electron 45 deprecates the synchronous calls, and 41 lacks the others.
const calls: Calls = safeStorage;

export const systemKeychain: Keychain = {
  // Without a keyring, Linux encrypts with a password that everyone knows.
  protects: () =>
    safeStorage.isEncryptionAvailable() &&
    (process.platform !== "linux" || !["basic_text", "unknown"].includes(safeStorage.getSelectedStorageBackend())),
  seal: async (text) => calls.encryptStringAsync?.(text) ?? calls.encryptString(text),
  unseal: async (sealed) => (await calls.decryptStringAsync?.(sealed))?.result ?? calls.decryptString(sealed),
};
