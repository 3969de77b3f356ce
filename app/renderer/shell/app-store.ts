import { create } from "zustand";
import type { ApprovalRequest } from "../../../engine/policy/approvals/requests.ts";
import type { AppState, Screen } from "../../shared/ipc.ts";

const TOAST_MS = { ok: 4000, busy: 600_000, waiting: 6000, failed: 12_000 };
const SLOW_MS = 400;
const NO_REQUESTS: ApprovalRequest[] = [];

export type DialogName = "palette" | "quick_task" | "rearm" | "delete_old";

interface AppStore {
  /** Null until main has answered. */
  state: AppState | null;
  screen: Screen;
  dialog: DialogName | null;
  /** The card that a notification's click should land on. */
  wantedRequest: string | null;
  toasts: { id: number; tone: keyof typeof TOAST_MS; message: string }[];
}

export const useApp = create<AppStore>(() => ({
  state: null,
  screen: "runs",
  dialog: null,
  wantedRequest: null,
  toasts: [],
}));

export const useRequests = (): ApprovalRequest[] => useApp(({ state }) => state?.requests ?? NO_REQUESTS);
/** Whether this window starts nothing. */
export const useStopped = (): boolean => useApp(({ state }) => state?.stop.engaged ?? false);
/** Whether nothing can run anywhere. A re-arming at a terminal ends that, and leaves this window stopped. */
export const useAllStopped = (): boolean => useApp(({ state }) => state?.stop.standing ?? false);

export function show(screen: Screen): void {
  useApp.setState({ screen, dialog: null });
}

export function openDialog(dialog: DialogName | null): void {
  useApp.setState({ dialog });
}

let toastsMade = 0;

export function dismissToast(id: number): void {
  useApp.setState(({ toasts }) => ({ toasts: toasts.filter((each) => each.id !== id) }));
}

export function toast(tone: keyof typeof TOAST_MS, message: string): void {
  const id = ++toastsMade;
  useApp.setState(({ toasts }) => ({
    toasts: [...toasts.filter((each) => each.message !== message).slice(-2), { id, tone, message }],
  }));
  // It stays while it is being read, under the pointer or with the keyboard.
  const expire = (): void =>
    document.querySelector(".toasts:is(:hover, :focus-within)") ? void setTimeout(expire, 1000) : dismissToast(id);
  setTimeout(expire, TOAST_MS[tone]);
}

/** For work that no button stands for: `words` are shown while it is slow. */
export function withProgress<Value>(words: string, work: Promise<Value>): Promise<Value> {
  let shown = 0;
  const timer = setTimeout(() => {
    toast("busy", words);
    shown = toastsMade;
  }, SLOW_MS);
  return work.finally(() => {
    clearTimeout(timer);
    dismissToast(shown);
  });
}
