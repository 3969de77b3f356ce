import type { RunProgram } from "../../run/program.ts";

/** The gateway is loaded on first use, which keeps it out of every start-up. */
export const runProgram: RunProgram = async (job) => (await import("./run-program.ts")).runProgram(job);
