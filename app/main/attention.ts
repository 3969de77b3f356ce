import { app, Menu, Notification, Tray } from "electron";
import { revealHidden } from "../../engine/core/hidden-characters.ts";
import { plural } from "../../engine/core/plural.ts";
import { groupsOf } from "../../engine/ledger/folds/cards.ts";
import { requestTitle } from "../../engine/ledger/folds/wording.ts";
import type { ApprovalRequest } from "../../engine/policy/approvals/requests.ts";
import { iconPath, type MainWindow } from "./window.ts";

export interface AttentionActions {
  showRequest(requestId: string | undefined): void;
  kill(): void;
}

/** Some Linux desktops read a notification's body as markup. */
const plainText = (text: string): string =>
  revealHidden(text.slice(0, 200))
    .slice(0, 200)
    .replace(/[<>&]/g, (mark) => ({ "<": "‹", ">": "›" })[mark] ?? "+");

/** Tells a person who is looking elsewhere: the tray, the badge, the title and a notification for each card or group. */
export class Attention {
  readonly #window: MainWindow;
  readonly #actions: AttentionActions;
  #tray: Tray | null = null;
  readonly #notified = new Map<string, Notification | null>();
  #shown = "";

  constructor(window: MainWindow, actions: AttentionActions) {
    this.#window = window;
    this.#actions = actions;
  }

  update(requests: ApprovalRequest[], stopped: boolean): void {
    const groups = new Map(groupsOf(requests));
    for (const [key, notification] of this.#notified) {
      if (!groups.has(key) && this.#notified.delete(key)) notification?.close();
    }
    for (const [key, [first]] of groups)
      if (first && !this.#notified.has(key)) this.#notified.set(key, this.#notify(first));

    const status = stopped ? "Stopped" : requests.length > 0 ? `${plural(requests.length, "request")} waiting` : "";
    if (`[${status}]` === this.#shown) return;
    this.#shown = `[${status}]`;
    const title = status ? `Holdpoint: ${status}` : "Holdpoint";
    app.setBadgeCount(requests.length);
    this.#window.browser?.setTitle(title);
    this.#tray ??= new Tray(iconPath("tray-idle")).on("click", () => this.#window.show());
    this.#tray.setImage(iconPath(stopped ? "tray-stopped" : requests.length > 0 ? "tray-waiting" : "tray-idle"));
    this.#tray.setToolTip(title);
    this.#tray.setContextMenu(
      Menu.buildFromTemplate([
        {
          label: status || "Nothing needs you",
          enabled: requests.length > 0,
          click: () => this.#actions.showRequest(undefined),
        },
        { label: "Show Holdpoint", click: () => this.#window.show() },
        { type: "separator" },
        { label: "Kill switch", enabled: !stopped, click: () => this.#actions.kill() },
        { type: "separator" },
        { role: "quit" },
      ]),
    );
  }

  #notify(request: ApprovalRequest): Notification | null {
    if (this.#window.browser?.isFocused()) return null;
    // macOS shows no notification of an app that is not signed. The Dock's icon or the task bar's button calls instead.
    const flash = (): void => this.#window.browser?.flashFrame(true);
    if (!Notification.isSupported()) {
      flash();
      return null;
    }
    const notification = new Notification({
      title: plainText(requestTitle(request)),
      body: plainText(`${request.run_title} is waiting for you.`),
    });
    notification.on("failed", flash);
    notification.on("click", () => this.#actions.showRequest(request.request_id)).show();
    return notification;
  }
}
