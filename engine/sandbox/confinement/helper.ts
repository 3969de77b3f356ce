// One task's own copy of the sandbox library, whose state is global. It turns commands into confined ones, which the
// host starts, and it is their only way to the network. It runs in an empty folder: the library leaves placeholder
// files in whichever it runs in.
import { existsSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { SandboxManager, type SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import type { FromHelper, ToHelper, View } from "./messages.ts";

const SYSTEM = "/usr /bin /sbin /lib /lib32 /lib64 /etc /nix/store /snap /var/cache/fontconfig".split(" ");
/** Readable to root, and to some groups. */
const SYSTEM_KEYS = "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private".split(" ");
/** Seatbelt needs much of the system, so there the person's places are closed in place of all. */
const CLOSED = process.platform === "linux" ? ["/"] : ["/Users", "/Volumes", "/private/tmp", "/private/var/folders"];
/** The library opens these to writing by itself. */
const SHARED_TEMP = ["/tmp/claude", "/private/tmp/claude"];
const VENDOR = fileURLToPath(new URL("../vendor", import.meta.resolve("@anthropic-ai/sandbox-runtime")));

const send = (message: FromHelper): void => void process.stdout.write(`${JSON.stringify(message)}\n`);

/** Only paths that exist, as the library would create a placeholder for any other. None is read as a pattern. */
const named = (...paths: string[]): SandboxRuntimeConfig["filesystem"]["denyRead"] =>
  paths.filter(existsSync).map((path) => ({ path, literal: true }));

function filesystemOf({ read, write, hide, freeze }: View): SandboxRuntimeConfig["filesystem"] {
  const sockets = [SandboxManager.getLinuxHttpSocketPath(), SandboxManager.getLinuxSocksSocketPath()];
  return {
    denyRead: [...CLOSED, ...named(homedir(), ...SYSTEM_KEYS, ...hide)],
    allowRead: named(...SYSTEM, VENDOR, ...sockets.filter((path) => path !== undefined), ...read, ...write),
    allowWrite: named(...write),
    // Denying a write also keeps the folders above a secret from being renamed.
    denyWrite: named(...SHARED_TEMP, ...freeze, ...hide),
  };
}

const asked = new Map<number, (refusal: string | null) => void>();
let questions = 0;

const ready = SandboxManager.initialize(
  {
    network: { allowedDomains: [], deniedDomains: [], allowLocalBinding: false },
    filesystem: { denyRead: [], allowWrite: [tmpdir()], denyWrite: [] },
  },
  async ({ host, port = 0 }) => {
    const id = ++questions;
    send({ type: "host", id, host, port });
    const reason = await new Promise<string | null>((resolve) => asked.set(id, resolve));
    asked.delete(id);
    return reason === null || { allow: false, reason };
  },
);
ready.catch(() => {});

async function wrap(id: number, command: string, view: View): Promise<void> {
  try {
    await ready;
    // The system's own: the first on the PATH may be Homebrew's or conda's, which not every view holds.
    const line = await SandboxManager.wrapWithSandbox(command, "/bin/bash", { filesystem: filesystemOf(view) });
    send({ type: "wrapped", id, line });
  } catch (error) {
    send({ type: "failed", id, why: error instanceof Error ? error.message : String(error) });
  }
}

for await (const line of createInterface(process.stdin)) {
  const message: ToHelper = JSON.parse(line);
  if (message.type === "wrap") void wrap(message.id, message.command, message.view);
  else if (message.type === "ended") SandboxManager.cleanupAfterCommand();
  else asked.get(message.id)?.(message.refusal);
}
