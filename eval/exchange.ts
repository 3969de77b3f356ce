import { printError } from "../app/cli/terminal.ts";
import type { NewEvent } from "../engine/ledger/events.ts";

/** For --verbose: what the model is told, and what it replies. */
export function printExchange(event: NewEvent): void {
  if (event.kind === "model_called") printError(`>>> ${event.messages.map((message) => message.text).join("\n")}`);
  if (event.kind === "model_replied")
    printError(`<<< ${event.text} ${event.tool_calls.map((call) => JSON.stringify(call)).join(" ")}`);
}
