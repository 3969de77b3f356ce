import { once } from "node:events";
import { constants } from "node:os";
import { Halt } from "../../core/halt.ts";
import type { ProgramEnd, ProgramJob } from "../../run/program.ts";
import { CONFINED_BY } from "../../sandbox/confinement/probe.ts";
import type { Spawned } from "../../sandbox/process.ts";
import { LIMITS } from "../../sandbox/rules.ts";
import { Ends } from "../../workspace/confined/ends.ts";
import { gatewayVariables, inheritedVariables, keyReplacer } from "./environment.ts";
import { Gateway } from "./gateway.ts";
import { commandLine, PROGRAM, startConfined, startUnconfined } from "./launch.ts";
import { Providers } from "./providers.ts";
import { ToolCalls } from "./tool-calls.ts";

const UNCONFINED = { backend: null, why: "It has no workspace, so it can do all that your account can." };
const UNUSED =
  "The program made no request through the gateway. If it asked a model, it has an address of its own, and was not overseen.";
const KEPT_ERRORS = { start: 2000, end: 6000 };

/** Gives a program its input, and waits for its end. When this returns, nothing that it started is alive. */
async function attend(
  { run, input, onStart }: ProgramJob,
  child: Spawned,
  item: number,
): Promise<Omit<ProgramEnd, "said">> {
  const errors = new Ends(KEPT_ERRORS, (text) => run.stream(item, text));
  let output = "";
  const closed = once(child.process, "close").catch(() => {});
  if (input !== null) {
    child.process.stdin.end(input);
    child.process.stderr.setEncoding("utf8").on("data", (text: string) => errors.add(text));
    child.process.stdout.setEncoding("utf8").on("data", (text: string) => {
      if (output.length <= LIMITS.answer_chars) output += text;
    });
  }
  onStart?.(child);
  if (run.signal.aborted) child.kill();
  run.signal.addEventListener("abort", child.kill);
  const { ended_by } = await child.exited;
  run.signal.removeEventListener("abort", child.kill);
  await Promise.all([child.strays, closed]);
  const { exitCode, signalCode } = child.process;
  const exit_status = exitCode ?? 128 + constants.signals[signalCode ?? "SIGKILL"];
  return { exit_status, ended_by, output, errors: errors.text() };
}

/** Runs a program behind a gateway of its own, as the work of one task. */
export async function runProgram(job: ProgramJob): Promise<ProgramEnd> {
  const { run, task, confined, workspace, model, keyOf } = job;
  const providers = new Providers(run.settings, model, keyOf);
  const tools = new ToolCalls(run, task, workspace ?? job.launch.cwd, confined.changes);
  const gateway = new Gateway(run, task, providers, tools);
  // A command line may hold a real key, as in --api-key "$OPENAI_API_KEY".
  const replaceKeys = keyReplacer(providers.all, keyOf);
  const launch = { ...job.launch, args: job.launch.args.map((word) => replaceKeys(word, gateway.key)) };
  const command = replaceKeys(commandLine([launch.command, ...job.launch.args]), "[key]").toWellFormed();
  const terminal = job.input === null;
  const item = run.newItem();
  try {
    const port = await gateway.listen();
    const variables = { ...launch.env, ...gatewayVariables(port, gateway.key) };
    const start = async (): Promise<Spawned> => {
      if (workspace !== null)
        return startConfined(launch, variables, terminal, { confined, dataFolder: run.dataFolder });
      const child = startUnconfined(launch, { ...inheritedVariables(providers.all, keyOf), ...variables }, terminal);
      run.children.track(child, PROGRAM);
      return child;
    };
    const opened =
      workspace === null
        ? null
        : await confined.forProgram(port, async (gap) => {
            const refusal = await tools.allowWithoutUndo(command, gap);
            const advice = "Raise the limits under snapshots in Settings, or approve its start in the app.";
            if (refusal)
              throw new Halt(
                "G6_E_AGENT_GATE_BLOCKED",
                `The program's changes could not be undone: ${gap}. ${refusal}`,
                advice,
              );
          });
    task.record({ kind: "program_started", command, isolation: opened ? CONFINED_BY : UNCONFINED }, item);
    opened?.start(command.slice(0, 100).toWellFormed(), item);
    await run.flush();
    const began = performance.now();
    const end = await attend(job, await start(), item).finally(() => opened?.end());
    const { exit_status, ended_by, errors } = end;
    task.record({ kind: "program_finished", exit_status, ended_by, errors, ms: performance.now() - began }, item);
    if (terminal && exit_status === 0 && !gateway.wasUsed) task.warn(UNUSED);
    return { ...end, said: gateway.models.lastText };
  } finally {
    await gateway.close();
    await confined.close();
  }
}
