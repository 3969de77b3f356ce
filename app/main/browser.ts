import { shell } from "electron";

/** Only for a sign-in that the person asked for, whose address mcp/sign-in.ts has found to be http or https. */
export const openInBrowser = (address: string): Promise<void> => shell.openExternal(address);
