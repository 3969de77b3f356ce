import { mkdirSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { z } from "zod";
import { BadInput } from "../../../engine/core/halt.ts";
import { Engine } from "../../../engine/run/engine.ts";
import { confinementProblem } from "../../../engine/sandbox/confinement/probe.ts";
import { Sandbox } from "../../../engine/sandbox/sandbox.ts";
import type { StepResult, Syntax } from "../../../engine/sandbox/types.ts";
import { pythonEnvOf } from "../../../engine/settings/python-env.ts";
import { requireSettings } from "../../../engine/settings/store.ts";
import { ConfinedWorkspace } from "../../../engine/workspace/confined/confined-workspace.ts";
import { FullPython } from "../../../engine/workspace/confined/full-python.ts";
import { trustedPath } from "../../../engine/workspace/confined/toolchains.ts";
import { Workspace } from "../../../engine/workspace/workspace.ts";
import { readJsonLines } from "../json-lines.ts";
import { outputLost } from "../output.ts";
import { indented, oneLine, printError, printJson, printQuotedAnswer, printText } from "../terminal.ts";

const AT_ONCE = 2;

const Program = z.object({ id: z.union([z.string(), z.number()]), steps: z.array(z.string()) });
type Program = z.infer<typeof Program>;

type Runner = Pick<Sandbox, "run" | "close">;

/** Returns the way to start full Python in `folder`, or with none in a temporary one. It reaches no host. */
async function fullPythonIn(
  folder: string | undefined,
  home: string,
  signal: AbortSignal,
): Promise<() => Promise<Runner>> {
  const root = folder === undefined ? null : new Workspace(resolve(folder), home).root;
  const problem = await confinementProblem(trustedPath(root === null ? [] : [root]).join(delimiter));
  if (problem) throw problem;
  if (root !== null) mkdirSync(root, { recursive: true });
  const pythonEnv = pythonEnvOf(requireSettings(home), home);
  const askHost = async (): Promise<string> => "holdpoint sandbox has no network.";
  const place = { root, readable: true, writable: true, dataFolder: home, read: [], variables: [] };
  return async () => {
    const workspace = await ConfinedWorkspace.open({ ...place, pythonEnv, askHost, signal });
    const python = new FullPython(workspace, { environment: pythonEnv, variables: {}, tools: [], network: "refused" });
    return {
      async run(code, options) {
        const { result, set_aside } = await python.run(code, options).finally(() => signal.throwIfAborted());
        for (const path of set_aside)
          printError(`Other programs would run ${oneLine(path)} unasked, so it was renamed to end in .held.`);
        return result;
      },
      close: () => workspace.close(),
    };
  };
}

/** It ends at `final_answer`, as an agent would. */
async function runProgram({ steps }: Program, open: () => Promise<Runner>, timeoutS: number): Promise<StepResult[]> {
  const sandbox = await open();
  const results: StepResult[] = [];
  try {
    for (const code of steps)
      if ((results.at(-1)?.answer ?? null) === null) results.push(await sandbox.run(code, { timeoutS }));
    return results;
  } finally {
    await sandbox.close();
  }
}

function print({ id }: Program, results: StepResult[], json: boolean): void {
  const answer = results.at(-1)?.answer ?? null;
  const os_sandbox = results.length > 0 && results.every((result) => result.os_sandbox);
  if (json) {
    const steps = results.map(({ status, stdout, stdout_cut, error, violations, ms }) => ({
      status,
      stdout,
      stdout_cut,
      error,
      violations,
      ms,
    }));
    printJson({ id, os_sandbox, isolation: results[0]?.isolation ?? null, answer, steps }, 0);
    return;
  }
  printText(`${oneLine(String(id))} (${os_sandbox ? "confined" : "not confined"})`);
  for (const [index, { status, stdout, error, ms }] of results.entries()) {
    printText(
      [
        `  step ${index + 1}: ${status}, ${ms.toFixed(1)} ms`,
        ...[stdout, error ?? ""].filter(Boolean).map(indented),
      ].join("\n"),
    );
  }
  if (answer !== null) printQuotedAnswer("  answer:", answer);
}

export async function sandbox(
  file: string,
  { syntax, timeout, workspace, json = false }: { syntax: Syntax; timeout: number; workspace?: string; json?: boolean },
): Promise<number> {
  if (workspace !== undefined && syntax !== "full")
    throw new BadInput([{ file: "--workspace", line: null, column: null, message: "needs --syntax full" }]);
  const programs = readJsonLines(file, Program, '{"id": …, "steps": [code, …]}');
  const engine = await Engine.open({ host: "cli" });
  const stop = new AbortController();
  const obeyStop = (): void => {
    const refusal = engine.stop.refusalNow();
    if (refusal) stop.abort(refusal);
  };
  engine.on("change", obeyStop);
  obeyStop();
  try {
    const options = {
      syntax,
      allowUnconfined: requireSettings(engine.home).allow_unconfined_code,
      signal: stop.signal,
    };
    const open =
      syntax === "full" ? await fullPythonIn(workspace, engine.home, stop.signal) : () => Sandbox.open(options);
    // Programs that share a folder take turns.
    const atOnce = workspace === undefined ? AT_ONCE : 1;
    for (let start = 0; start < programs.length && !outputLost(); start += atOnce) {
      const batch = programs.slice(start, start + atOnce);
      const results = await Promise.all(batch.map((program) => runProgram(program, open, timeout)));
      for (const [index, program] of batch.entries()) print(program, results[index] ?? [], json);
    }
    return 0;
  } finally {
    stop.abort();
    await engine.close();
  }
}
