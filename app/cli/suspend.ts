import { isWriting } from "../../engine/ledger/open.ts";

/** Makes Ctrl-Z wait for a write to end. A process that slept with the ledger's lock would halt every other one. */
export function suspendBetweenWrites(): void {
  if (process.platform === "win32") return;
  let waiting: NodeJS.Timeout | undefined;
  const suspend = (): void => {
    clearTimeout(waiting);
    if (isWriting()) waiting = setTimeout(suspend, 1);
    else process.kill(process.pid, "SIGSTOP");
  };
  process.on("SIGTSTP", suspend).on("SIGCONT", () => clearTimeout(waiting));
}
