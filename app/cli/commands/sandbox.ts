import { z } from "zod";
import { Engine } from "../../../engine/run/engine.ts";
import { Sandbox } from "../../../engine/sandbox/sandbox.ts";
import type { SandboxOptions, StepResult, Syntax } from "../../../engine/sandbox/types.ts";
import { requireSettings } from "../../../engine/settings/store.ts";
import { readJsonLines } from "../json-lines.ts";
import { outputLost } from "../output.ts";
import { indented, oneLine, printJson, printQuotedAnswer, printText } from "../terminal.ts";

const AT_ONCE = 2;

const Program = z.object({ id: z.union([z.string(), z.number()]), steps: z.array(z.string()) });
type Program = z.infer<typeof Program>;

/** It ends at `final_answer`, as an agent would. */
async function runProgram({ steps }: Program, options: SandboxOptions, timeoutS: number): Promise<StepResult[]> {
  const sandbox = await Sandbox.open(options);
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
  { syntax, timeout, json = false }: { syntax: Syntax; timeout: number; json?: boolean },
): Promise<number> {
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
    for (let start = 0; start < programs.length && !outputLost(); start += AT_ONCE) {
      const batch = programs.slice(start, start + AT_ONCE);
      const results = await Promise.all(batch.map((program) => runProgram(program, options, timeout)));
      for (const [index, program] of batch.entries()) print(program, results[index] ?? [], json);
    }
    return 0;
  } finally {
    stop.abort();
    await engine.close();
  }
}
