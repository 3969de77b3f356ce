import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { VERSION } from "../../engine/core/version.ts";
import { dataFolder } from "../../engine/settings/data-folder.ts";
import { dieWithLauncher } from "./hand-over.ts";
import { watchOutput, writeOutput } from "./output.ts";
import { reportFailure } from "./terminal.ts";

function whole(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("It must be a whole number, 0 or more.");
  return Number(text);
}

function seconds(text: string): number {
  if (!(Number(text) > 0 && Number(text) <= 86_400))
    throw new InvalidArgumentError("It must be a number of seconds, over 0.");
  return Number(text);
}

function dollars(text: string): number {
  if (!/^\$?(\d+\.?\d*|\.\d+)(e-?\d)?$/.test(text))
    throw new InvalidArgumentError("It must be an amount, such as 2.50.");
  return Number(text.replace("$", ""));
}

const repeated = (value: string, before: string[] = []): string[] => [...before, value];

const program = new Command("holdpoint").description("Human oversight of AI agents.").version(VERSION).exitOverride();
program.configureOutput({ writeOut: writeOutput });
program.hook("preAction", (_program, chosen) => {
  // A server must take no more calls once its client cannot hear the results.
  if (["mcp", "proxy"].includes(chosen.name())) process.stdout.on("error", () => process.exit());
});
program.addHelpText(
  "after",
  "\nExit status: 0 a draft, 1 blocked, 2 bad input or usage. HOLDPOINT_HOME names the data folder.",
);

/** Each command's module is loaded when it is used, so that `stop` waits for none of the others. */
function command<Module>(
  usage: string,
  about: string,
  load: () => Promise<Module>,
  pick: (module: Module) => (...args: never[]) => number | Promise<number>,
): Command {
  return program
    .command(usage)
    .description(about)
    .option("--json", "print only JSON on stdout")
    .action(async (...args) => {
      process.exitCode = await pick(await load())(...(args as never[]));
    });
}

function withModel(taking: Command): Command {
  return taking
    .option("--model-url <url>", "a model's base URL; its key is read from HOLDPOINT_API_KEY")
    .option("--model <name>", "the model at that URL, or the id of a model in settings")
    .option(
      "--provider <name>",
      "its protocol: openai-compatible (default), openai-responses, anthropic, gemini or azure",
    )
    .option("--reasoning-effort <level>", "for the model at that URL: none, minimal, low, medium, high, xhigh or max")
    .option("--free", "the model at that URL costs nothing")
    .option("--text-tools", "the model at that URL has no native tool calls")
    .option("--replies <file>", "play scripted replies in place of a model");
}

const goal = () => import("./commands/goal.ts");
const running = () => import("./commands/run.ts");
const ledger = () => import("./commands/ledger.ts");
const changing = () => import("./commands/changes.ts");
const rules = () => import("./commands/rules.ts");
const stopping = () => import("./commands/stop.ts");

command("demo", "run the guided example, with scripted replies", running, (module) => module.demo);
command("plan <file>", "list a plan's nodes, and those that are dropped", goal, (module) => module.plan).option(
  "--max-depth <n>",
  "levels to keep below the root",
  whole,
);
command(
  "evaluate <file> <observation-file>",
  "read a node's controls against reported figures",
  goal,
  (module) => module.evaluate,
);
withModel(command("check <file>", "show each task's agent as it would run", running, (module) => module.check));
withModel(command("run [file]", "run a plan; a dry run unless --live", running, (module) => module.run))
  .option("--live", "ask the model, and run its code and tools")
  .option("--strict", "exit with 1 unless every tool call went well")
  .option("--park", "park the run when it needs a person and nobody is there")
  .option("--accept-gaps", "run although some nodes are rejected or truncated")
  .option(
    "--continue <run>",
    "continue a blocked or interrupted run, on its own plan and model unless others are given",
  )
  .option("--follow-up <request>", "with --continue: a further request, on that run's draft")
  .addOption(
    new Option("--drop <what...>", "what a continuation leaves behind").choices(["pause", "breakpoints", "notes"]),
  );
command(
  "sandbox <file>",
  "run programs from a JSON Lines file in the sandbox, with no model",
  () => import("./commands/sandbox.ts"),
  (module) => module.sandbox,
)
  .addOption(
    new Option("--syntax <syntax>", "what the screen accepts; full has no screen")
      .choices(["default", "extended", "full"])
      .default("default"),
  )
  .option("--workspace <dir>", "the folder that full Python reads and writes")
  .option("--timeout <seconds>", "the time limit of each step", seconds, 30);
command(
  "gate <file>",
  "say what the gate would do with each call in a JSON Lines file",
  rules,
  (module) => module.gate,
);
command("rehearse [runs...]", "try other rules on recorded calls", rules, (module) => module.rehearse).requiredOption(
  "--rules <file>",
  "a list of rules, in place of the saved ones",
);
command("runs", "list runs, newest first", ledger, (module) => module.runs).option(
  "--limit <n>",
  "list at most this many",
  whole,
);
command("show <run>", "show one run", ledger, (module) => module.show);
command("export <run>", "print a run's events as JSON Lines", ledger, (module) => module.exportRun)
  .option("--html", "print one self-contained report instead")
  .option("--csv", "print the table of its batches instead");
command(
  "report",
  "report spend by day, plan and model, and every decision",
  () => import("./commands/report.ts"),
  (module) => module.report,
)
  .option("--since <date>", "from this local day on, as 2026-03-31")
  .option("--until <date>", "up to the end of this local day")
  .option("--plan <plan>", "a plan's file, or the title of runs that have none")
  .option("--model <name>", "only this model's spend")
  .option("--by <who>", "only the decisions of: person, rule, grant, holdpoint or nobody")
  .option("--outcome <outcome>", "only the decisions that ended so, such as approved, refused or revoked")
  .option("--match <words>", "only the decisions that have all these words")
  .addOption(new Option("--only <table>", "leave the other table out").choices(["spend", "decisions"]))
  .addOption(new Option("--csv", "print CSV").conflicts("json"));
command("verify [run]", "check the hash chains", ledger, (module) => module.verify);
command("changes <run>", "list the files that a run changed", changing, (module) => module.changes);
command(
  "undo <run> [paths...]",
  "put back what a run changed, or just these files",
  changing,
  (module) => module.undo,
).option("--redo", "take the last undo back");
command("settle <run>", "say whether calls of unknown outcome happened", ledger, (module) => module.settle);
command("stop", "engage the kill switch", stopping, (module) => module.stop).option(
  "--reason <text>",
  "recorded with the stop",
);
command("rearm", "re-arm the kill switch, at a terminal", stopping, (module) => module.rearm);
command(
  "python [action] [names...]",
  "list full Python's packages; at a terminal, also: make, add NAME…, remove NAME…",
  () => import("./commands/python.ts"),
  (module) => module.python,
);
command("schema", "print the JSON Schema of plan files", goal, (module) => module.schema);
withModel(
  command(
    "doctor",
    "check Node, Python, confinement, the data folder and the model",
    () => import("./commands/doctor.ts"),
    (module) => module.doctor,
  ),
);
withModel(
  command(
    "mcp",
    "serve check, run, plan and evaluate over stdio",
    () => import("./mcp-server.ts"),
    (module) => module.serveMcp,
  ),
);
command(
  "proxy <command...>",
  "gate the tool calls to a stdio MCP server: holdpoint proxy -- COMMAND",
  () => import("./proxy.ts"),
  (module) => module.proxy,
)
  .option("--name <name>", "the server's name in the window and in rules")
  .option("--hold <seconds>", "how long a call waits before the client is told to try again", seconds, 50);
withModel(program.command("wrap <command...>"))
  .description("run any agent behind the gateway: holdpoint wrap -- COMMAND")
  .option("--plan <file>", "a plan of one task, for its controls and rules")
  .option("--max-cost <usd>", "end the program rather than let it spend more", dollars)
  .option("--workspace <dir>", "confine the program to this folder, and record its changes")
  .option("--read <path>", "with --workspace: something more that it may read", repeated)
  .option("--env <name>", "with --workspace: a variable that it gets", repeated)
  .action(async (words, flags) => {
    process.exitCode = await (await import("./commands/wrap.ts")).wrap(words, flags);
  });
// Listed for its help. bin/holdpoint.js starts the hook itself.
program
  .command("hook")
  .description("gate Claude Code's tool calls, as its hook")
  .option("--print-config", "print the settings to paste")
  .option("--deadline <seconds>", "deny after this long (default: 570)")
  .option("--when-closed <what>", "with the app closed: deny every call (the default), or apply the rules")
  .option("--home <folder>", "the data folder");
// The hook starts this under --when-closed rules.
program.command("standby", { hidden: true }).action(async () => {
  const { standBy } = await import("../../engine/outside/standby.ts");
  await standBy(dataFolder());
});

dieWithLauncher();
watchOutput();
try {
  await program.parseAsync();
} catch (error) {
  process.exitCode =
    error instanceof CommanderError
      ? error.exitCode === 0
        ? 0
        : 2
      : reportFailure(error, process.argv[2] !== "wrap" && process.argv.includes("--json"));
}
