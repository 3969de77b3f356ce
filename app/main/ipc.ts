import { ipcMain } from "electron";
import { failureOf, Halt } from "../../engine/core/halt.ts";
import { CALL_CHANNEL } from "../shared/channels.ts";
import type { Reply } from "../shared/ipc.ts";
import { isOurPage } from "./page-security.ts";
import type { MainWindow } from "./window.ts";

export async function replyOf<Value>(work: () => Value | Promise<Value>): Promise<Reply<Value>> {
  try {
    return { ok: true, value: await work() };
  } catch (error) {
    return {
      ok: false,
      failure: failureOf(error),
    };
  }
}

/** The only IPC handler. It answers the top frame of our own window, showing our own page. */
export function handleIpc(window: MainWindow, answer: (name: unknown, input: unknown) => Promise<unknown>): void {
  ipcMain.handle(CALL_CHANNEL, ({ sender, senderFrame }, name, input) =>
    replyOf(() => {
      const trusted =
        sender === window.browser?.webContents && senderFrame === sender.mainFrame && isOurPage(senderFrame.url);
      if (!trusted) throw new Halt("G6_E_SENDER_REFUSED", "Only Holdpoint's own window may call.");
      return answer(name, input);
    }),
  );
}
