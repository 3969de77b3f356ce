import { contextBridge, ipcRenderer, webUtils } from "electron";
import { CALL_CHANNEL, PUSH_CHANNEL } from "../shared/channels.ts";
import type { Bridge, PageCallName, Push } from "../shared/ipc.ts";

/** Filled in at build time by vite.config.ts. */
declare const PAGE_CALLS: PageCallName[];

const special: Pick<Bridge, "onPush" | "openDropped" | "sortDropped"> = {
  onPush(listener) {
    const forward = (_event: unknown, push: Push): void => listener(push);
    ipcRenderer.on(PUSH_CHANNEL, forward);
    return () => ipcRenderer.off(PUSH_CHANNEL, forward);
  },
  openDropped: (file) => ipcRenderer.invoke(CALL_CHANNEL, "openDropped", { path: webUtils.getPathForFile(file) }),
  sortDropped: (files) =>
    ipcRenderer.invoke(CALL_CHANNEL, "sortDropped", { paths: files.map((file) => webUtils.getPathForFile(file)) }),
};

const calls = PAGE_CALLS.map((name) => [name, (input: unknown) => ipcRenderer.invoke(CALL_CHANNEL, name, input)]);

contextBridge.exposeInMainWorld("holdpoint", { ...Object.fromEntries(calls), ...special });
