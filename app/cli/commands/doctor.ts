import { Halt, refusalOf } from "../../../engine/core/halt.ts";
import { testConnection } from "../../../engine/models/endpoint.ts";
import { AppConnection } from "../../../engine/outside/socket/connection.ts";
import { envState, stateInWords } from "../../../engine/python-env/state.ts";
import { keyFromEnvironment, modelEntry, noModel } from "../../../engine/run/choose-model.ts";
import { Engine } from "../../../engine/run/engine.ts";
import { CONFINED_BY, confinementProblem } from "../../../engine/sandbox/confinement/probe.ts";
import { sandboxFacts } from "../../../engine/sandbox/describe.ts";
import { findPython } from "../../../engine/sandbox/find-python.ts";
import { isolationRefusal } from "../../../engine/sandbox/sandbox.ts";
import { dataFolder } from "../../../engine/settings/data-folder.ts";
import { pathWithoutPythonEnv } from "../../../engine/settings/python-env.ts";
import { requireSettings } from "../../../engine/settings/store.ts";
import { endpointFromFlags, type ModelFlags } from "../model-flags.ts";
import { printJson, printText } from "../terminal.ts";

async function confinement(): Promise<string> {
  const { isolation } = await sandboxFacts();
  const refusal = isolationRefusal(isolation, {});
  if (refusal) throw refusal;
  return `${isolation.backend}: ${isolation.why}`;
}

async function commands(): Promise<string> {
  const problem = await confinementProblem(pathWithoutPythonEnv(dataFolder()));
  if (problem) throw problem;
  return `${CONFINED_BY.backend} confines commands and full Python`;
}

async function packages(): Promise<string> {
  const state = await envState(requireSettings(dataFolder()), dataFolder());
  if (state.problem) throw Halt.of(state.problem);
  return stateInWords(state);
}

async function folder(): Promise<string> {
  const engine = await Engine.open({ host: "cli" });
  try {
    requireSettings(engine.home);
    const fault = engine.ledgerProblem ?? (await engine.stop.refusal());
    if (fault) throw fault;
    return engine.home;
  } finally {
    await engine.close();
  }
}

async function model(flags: ModelFlags): Promise<string> {
  const entry = flags.modelUrl ? endpointFromFlags(flags) : modelEntry(requireSettings(dataFolder()), flags.model);
  if (!entry) throw noModel(flags.model);
  const { ms, usage_reported, tools_problem } = await testConnection(entry, keyFromEnvironment(entry));
  const usage = usage_reported ? "" : ", and reports no usage, so tokens will be estimated";
  return `${entry.model} answered in ${ms} ms${usage}${tools_problem ? `, but only code agents will work. ${tools_problem}` : ""}`;
}

async function app(): Promise<string> {
  const socket = await AppConnection.open(dataFolder()).catch(() => null);
  const reply = await socket?.request("ping", {}).finally(() => socket.close());
  return reply
    ? `version ${reply.version} is running`
    : "not running; until it is, the proxy denies every call, and so does a hook without --when-closed rules";
}

export async function doctor(flags: ModelFlags & { json?: boolean }): Promise<number> {
  const examinations: Record<string, () => Promise<string>> = {
    // An older Node has been replaced, or reported, before any command starts.
    Node: async () => process.version,
    Python: () => findPython().then(({ version, executable }) => `${version} at ${executable}`),
    Confinement: confinement,
    Commands: commands,
    Packages: packages,
    "Data folder": folder,
    Model: () => model(flags),
    App: app,
  };
  const checks = await Promise.all(
    Object.entries(examinations).map(([name, examine]) =>
      examine().then(
        (message) => ({ name, ok: true, message, suggested_action: "" }),
        (error: unknown) => ({ name, ok: false, ...refusalOf(error) }),
      ),
    ),
  );
  const ok = checks.every((each) => each.ok);
  if (flags.json) printJson({ ok, checks });
  else
    for (const each of checks)
      printText(
        `${each.ok ? "✓" : "✕"} ${each.name.padEnd(12)} ${each.message}${each.ok ? "" : `\n${" ".repeat(15)}${each.suggested_action}`}`,
      );
  return ok ? 0 : 1;
}
