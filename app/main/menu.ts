import { Menu, type MenuItemConstructorOptions } from "electron";
import type { MenuAction, Push, Screen } from "../shared/ipc.ts";

export const KILL_KEYS = "CommandOrControl+Alt+Shift+K";

const SCREENS: Screen[] = ["runs", "approvals", "refusals", "plans", "rules", "reports", "settings"];

/** `kill` runs in this process, so it works while the page is hung. */
export function installMenu(send: (push: Push) => void, kill: () => void): void {
  const action = (label: string, name: MenuAction, accelerator?: string): MenuItemConstructorOptions => {
    return { id: name, label, accelerator, click: () => send({ type: "menu", action: name }) };
  };
  const separator = { type: "separator" } as const;
  const isMac = process.platform === "darwin";
  const screens = SCREENS.map((screen, index) => ({
    label: screen.charAt(0).toUpperCase() + screen.slice(1),
    accelerator: `CommandOrControl+${index + 1}`,
    click: () => send({ type: "show", screen }),
  }));
  const template: MenuItemConstructorOptions[] = [
    ...(isMac ? [{ role: "appMenu" } as const] : []),
    {
      label: "&File",
      submenu: [
        action("New plan", "new_plan", "CommandOrControl+N"),
        action("Open plan…", "open_plan", "CommandOrControl+O"),
        action("Save plan", "save_plan", "CommandOrControl+S"),
        action("Save plan as…", "save_plan_as", "CommandOrControl+Shift+S"),
        separator,
        { role: "quit" },
      ],
    },
    { role: "editMenu" },
    {
      label: "&View",
      submenu: [
        action("Commands…", "command_palette", "CommandOrControl+K"),
        action("Search runs", "search", "CommandOrControl+Shift+F"),
        separator,
        ...screens,
        separator,
        ...(["resetZoom", "zoomIn", "zoomOut", "togglefullscreen", "forceReload"] as const).map((role) => ({ role })),
      ],
    },
    {
      label: "&Run",
      submenu: [
        action("Quick task…", "quick_task", "CommandOrControl+T"),
        action("Guided example", "guided_example"),
        separator,
        action("Pause", "pause", "F6"),
        action("Step", "step", "F10"),
        action("Resume", "resume", "F5"),
        separator,
        { id: "kill_switch", label: "Kill switch", accelerator: KILL_KEYS, click: kill },
      ],
    },
  ];
  Menu.setApplicationMenu(Menu.buildFromTemplate(template));
}
