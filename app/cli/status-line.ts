import { printError } from "./terminal.ts";

// The terminal's last line, which a batch's progress bar and a question take turns to use.

const CLEAR = "\r\x1b[K";

export const canRedraw = (): boolean => process.stderr.isTTY === true && process.env.TERM !== "dumb";

let status = "";
/** Lines that wait for the end of a question. Null while none is open. */
let heldBack: string[] | null = null;

function draw(text: string): void {
  // A line that wrapped could not be cleared.
  process.stderr.write(CLEAR + text.slice(0, (process.stderr.columns || 80) - 1));
}

/** "" takes it away. */
export function setStatus(text: string): void {
  if (text !== status && !heldBack) draw(text);
  status = text;
}

export function printAboveStatus(line: string): void {
  if (heldBack) {
    heldBack.push(line);
    return;
  }
  if (status) draw("");
  printError(line);
  if (status) draw(status);
}

/** Nothing else is written while `ask` has the terminal. */
export async function withTerminal<T>(ask: () => Promise<T>): Promise<T> {
  const lines: string[] = [];
  if (status) draw("");
  heldBack = lines;
  try {
    return await ask();
  } finally {
    heldBack = null;
    for (const line of lines) printError(line);
    if (status) draw(status);
  }
}
