import { create } from "zustand";

const PREFIX = "draft: ";
/** What a draft was about may be gone, and then nothing discards it. */
const KEPT_MS = 30 * 86_400_000;

const isRecord = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function stored(): Record<string, unknown> {
  const drafts: Record<string, unknown> = {};
  for (const name of Object.keys(localStorage).filter((each) => each.startsWith(PREFIX)))
    try {
      const { at, value } = JSON.parse(localStorage.getItem(name) ?? "");
      if (Date.now() - at < KEPT_MS) drafts[name.slice(PREFIX.length)] = value;
      else localStorage.removeItem(name);
    } catch {
      localStorage.removeItem(name);
    }
  return drafts;
}

const useDrafts = create<Record<string, unknown>>(stored);

/** A draft that another version stored may lack a field, or be of another type. */
function fitted<Value>(kept: unknown, blank: Value): Value {
  if (kept === undefined) return blank;
  if (blank === null) return kept as Value;
  if (isRecord(blank)) return isRecord(kept) ? { ...blank, ...kept } : blank;
  return typeof kept === typeof blank ? (kept as Value) : blank;
}

export const readDraft = <Value>(key: string, blank: Value): Value => fitted(useDrafts.getState()[key], blank);

export function keepDraft(key: string, value: unknown, onDisk = value): void {
  useDrafts.setState({ [key]: value });
  try {
    localStorage.setItem(PREFIX + key, JSON.stringify({ at: Date.now(), value: onDisk }));
  } catch {
    // Several megabytes do not fit. They are still kept until the window closes.
    localStorage.removeItem(PREFIX + key);
  }
}

export function discardDraft(key: string): void {
  useDrafts.setState(({ [key]: _discarded, ...rest }) => rest, true);
  localStorage.removeItem(PREFIX + key);
}

export const draftKeys = (): string[] => Object.keys(useDrafts.getState());

export function discardDrafts(prefix: string): void {
  for (const key of draftKeys()) if (key.startsWith(prefix)) discardDraft(key);
}

export const useHasDraft = (key: string): boolean => useDrafts((drafts) => key in drafts);

/**
 * `useState` for what a person types: it outlives its dialog, its screen and a restart, until it is discarded.
 * `key` names the thing typed about, such as `note ${run_id}`. It is stored as plain JSON: `withoutSecrets` gives
 * what may reach the disk.
 */
export function useDraft<Value>(
  key: string,
  blank: Value,
  withoutSecrets: (value: Value) => Value = (value) => value,
): [value: Value, set: (value: Value) => void, discard: () => void] {
  const kept = useDrafts((drafts) => drafts[key]);
  return [fitted(kept, blank), (value) => keepDraft(key, value, withoutSecrets(value)), () => discardDraft(key)];
}
