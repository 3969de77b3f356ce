import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { Halt, refusalOf } from "../../core/halt.ts";
import type { Isolation } from "../types.ts";
import { Confinement, cannotConfine } from "./confinement.ts";

const PROBE_MS = 30_000;

export const CONFINED_BY: Isolation = {
  backend: process.platform === "darwin" ? "seatbelt" : "bubblewrap",
  why: "it sees the system's programs, its toolchains, its inputs and the workspace, and only hosts that the gate lets through",
};

let works = false;

async function probe(trustedPath: string): Promise<void> {
  const signal = AbortSignal.timeout(PROBE_MS);
  const confinement = await Confinement.open({ trustedPath, askHost: async () => "This is a probe.", signal });
  try {
    const canary = join(dirname(confinement.home), "canary");
    await writeFile(canary, "readable");
    const child = await confinement.spawn({
      command: 'echo ran >own && cat own; cat "$CANARY" 2>/dev/null',
      what: "a probe",
      cwd: confinement.temp,
      env: { CANARY: canary, PATH: `/usr/bin:/bin:${trustedPath}` },
      view: { read: [], write: [], hide: [], freeze: [] },
      merged: true,
    });
    const said = await text(child.process.stdout);
    if (said.endsWith("readable")) throw cannotConfine("a confined command could read a file outside its view.");
    if (!said.endsWith("ran\n")) throw cannotConfine(said.slice(-500) || "a confined command did not run.");
  } finally {
    await confinement.close();
  }
}

/** Why commands cannot be confined here, found by running one. A failure is tried afresh, since it may be mended. */
export async function confinementProblem(trustedPath: string): Promise<Halt | null> {
  try {
    if (!works) await probe(trustedPath);
    works = true;
    return null;
  } catch (error) {
    return error instanceof Halt ? error : cannotConfine(refusalOf(error).message);
  }
}
