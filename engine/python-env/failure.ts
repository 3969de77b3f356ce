import { open } from "node:fs/promises";
import { Halt } from "../core/halt.ts";
import { plainName } from "./change.ts";
import { CHANGE_FAILED } from "./state.ts";

const failed = (message: string, advice: string): Halt => new Halt(CHANGE_FAILED, message, advice);

/** On screen pip says "No matching distribution" whatever went wrong. Only its log has the reason. */
async function reasonsIn(log: string, name: string): Promise<{ unfetched: string | null; unfit: boolean }> {
  const reasons = { unfetched: null as string | null, unfit: false };
  const file = await open(log).catch(() => null);
  for await (const line of file?.readLines() ?? []) {
    const [, project = "", why = ""] = /Could not fetch URL \S*\/([^/\s]+)\/: (.*) - skipping/.exec(line) ?? [];
    if (project === name && !why.startsWith("404")) reasons.unfetched = why.slice(0, 400);
    const skipped = /No sources permitted|none of the wheel's tags|requires a different Python/.test(line);
    if (skipped && plainName(line).includes(`/${name}-`)) reasons.unfit = true;
  }
  return reasons;
}

async function notFound(wanted: string, output: string, log: string): Promise<Halt> {
  const name = plainName(/^[\w.-]*/.exec(wanted)?.[0] ?? "");
  const { unfetched, unfit } = await reasonsIn(log, name);
  if (unfetched !== null) {
    const why = /\[Errno -?\d+\] ([^'")]+)/.exec(unfetched)?.[1] ?? unfetched;
    const advice = "Check the network, and pip's own settings for its index, proxy and certificates.";
    return failed(`pip could not get ${name} from the package index: ${why}`, advice);
  }
  const versions = /\(from versions: (\d[^)]*)/.exec(output)?.[1]?.split(", ");
  if (versions) return failed(`No wheel for this Python matches ${wanted}.`, "Ask for another version, or for none.");
  if (!unfit) return failed(`The package index has no package named ${name}.`, "Check its spelling.");
  const advice = "Holdpoint builds nothing from source. Install it in an environment of your own, and name that.";
  return failed(`${name} has no wheel for this Python and this machine.`, advice);
}

/** Why venv or pip failed, from what it `said`. */
export async function installerFailure(said: string[], log: string, endedBy: string): Promise<Halt> {
  const output = said.join("\n");
  if (/ensurepip is not|No module named (ensurepip|venv)/.test(output)) {
    const needed = /apt(?:-get)? install (python[\d.]*-venv)/.exec(output)?.[1] ?? "python3-venv";
    return failed(
      "This Python cannot make virtual environments.",
      `On Debian or Ubuntu: sudo apt-get install ${needed}`,
    );
  }
  if (output.includes("No space left on device")) return failed("The disk is full.", "Make room, and try again.");
  const wanted = /No matching distribution found for (\S+)/.exec(output)?.[1];
  if (wanted) return notFound(wanted, output, log);
  const why = said.find((line) => /^error:/i.test(line)) ?? said.at(-1) ?? "it said nothing";
  return failed(`The installer failed (${endedBy}): ${why}`, "Its output says more.");
}
