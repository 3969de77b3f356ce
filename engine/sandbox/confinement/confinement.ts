import { mkdir } from "node:fs/promises";
import { delimiter, extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Deferred, deferred } from "../../core/deferred.ts";
import { Halt, messageOf } from "../../core/halt.ts";
import { readLines } from "../../core/lines.ts";
import { nodeProgram, unpacked } from "../../core/newer-node.ts";
import { type Spawned, spawnTracked } from "../process.ts";
import { belongsToProject } from "../project-folders.ts";
import type { TrackedChild } from "../types.ts";
import { INSIDE, relaysFor } from "./inside.ts";
import { FromHelper, type ToHelper, type View } from "./messages.ts";
import { type PrivateFolder, privateFolder } from "./private-folder.ts";

const HELPER = unpacked(fileURLToPath(new URL(`./helper${extname(import.meta.url)}`, import.meta.url)));
const PROXY_VARIABLES = /^((https?|no)_proxy|NODE_EXTRA_CA_CERTS)$/i;

export interface ConfinementOptions {
  /** Where the sandbox's own programs are looked up. No agent may be able to write there. */
  trustedPath: string;
  /** Resolves to null if a connection may be made, or to why it may not. */
  askHost(host: string, port: number): Promise<string | null>;
  /** The hosts that the plan names. Naming one allows nothing. */
  hosts?: readonly string[];
  signal?: AbortSignal;
  onChild?(child: TrackedChild, what: string): void;
}

export interface Launch {
  /** A line for bash. */
  command: string;
  /** Its name in a kill's receipt. */
  what: string;
  cwd: string;
  env: Record<string, string>;
  view: View;
  /** Sends both outputs down one real pipe, in the order that they were written. */
  merged?: boolean;
  /** Gives it a real pipe for its errors, and leaves it its input and its output. */
  piped?: boolean;
  /** Gives it our own input and outputs. */
  terminal?: boolean;
}

export function cannotConfine(why: string): Halt {
  const install =
    process.platform === "darwin"
      ? "Install ripgrep. With Homebrew: brew install ripgrep."
      : "Install bubblewrap, socat and ripgrep. On Debian or Ubuntu: sudo apt-get install bubblewrap socat ripgrep.";
  const advice =
    process.platform === "win32"
      ? "Run Holdpoint under WSL 2."
      : /dependenc|not found|ENOENT/i.test(why)
        ? install
        : /namespace|uid map|RTM_NEWADDR|not permitted|permission denied/i.test(why)
          ? "Allow bubblewrap to create user namespaces. The manual says how, in “Code in a repository”."
          : "Run holdpoint doctor.";
  return new Halt("G6_E_ISOLATION_UNAVAILABLE", `Commands cannot be confined here: ${why.trim()}`, advice);
}

/** Starts one task's programs under the operating system's confinement. */
export class Confinement {
  /** Private, and writable for all of the task's programs. They go with it. */
  readonly home: string;
  readonly temp: string;
  /** Not made yet, and not theirs to write: a place for programs of our own. */
  readonly bin: string;
  readonly #folder: PrivateFolder;
  readonly #options: ConfinementOptions;
  readonly #helper: Spawned;
  readonly #wrapping = new Map<number, Deferred<string>>();
  readonly #children = new Set<Spawned>();
  #wraps = 0;
  #lost: Halt | null = null;

  static async open(options: ConfinementOptions): Promise<Confinement> {
    if (process.platform === "win32") throw cannotConfine("the sandbox library's support for Windows is an alpha.");
    const node = nodeProgram();
    const entries = options.trustedPath.split(delimiter).filter((entry) => !belongsToProject(entry));
    const trustedPath = entries.join(delimiter);
    const folder = await privateFolder(trustedPath);
    await Promise.all(["home", "tmp", "h"].map((name) => mkdir(join(folder.path, name))));
    return new Confinement(folder, node, { ...options, trustedPath });
  }

  private constructor(folder: PrivateFolder, node: string, options: ConfinementOptions) {
    const root = folder.path;
    this.#folder = folder;
    this.bin = join(root, "bin");
    this.#options = options;
    this.home = join(root, "home");
    this.temp = join(root, "tmp");
    // A short name, since its sockets' paths may have 107 bytes.
    const own = join(root, "h");
    const proxies = Object.entries(process.env).filter(([name]) => PROXY_VARIABLES.test(name));
    const env = { PATH: options.trustedPath, HOME: process.env.HOME, TMPDIR: own, CLAUDE_CODE_TMPDIR: this.temp };
    this.#helper = spawnTracked(node, [HELPER], {
      env: { ...Object.fromEntries(proxies), ...env },
      cwd: own,
      tether: true,
    });
    let complaint = "";
    this.#helper.process.stderr.on("data", (chunk) => {
      complaint = (complaint + chunk).slice(-500);
    });
    readLines(this.#helper.process.stdout, 1_000_000, (line) => this.#receive(line), this.#helper.kill);
    void this.#helper.exited.then(({ ended_by }) => {
      this.#lost = cannotConfine(`the sandbox's helper ended (${ended_by}). ${complaint}`);
      for (const waiting of this.#wrapping.values()) waiting.reject(this.#lost);
    });
    this.#track(this.#helper, "the sandbox's helper");
  }

  /** Everything that the program starts dies with it. */
  async spawn({ command, what, cwd, env, view, merged, piped, terminal }: Launch): Promise<Spawned> {
    const { signal, trustedPath, hosts = [] } = this.#options;
    const line = await this.#wrap({ ...view, write: [...view.write, this.home, this.temp] }).finally(() =>
      signal?.throwIfAborted(),
    );
    const inside = {
      HOLDPOINT_FOLDER: cwd,
      HOLDPOINT_PATH: env.PATH ?? trustedPath,
      HOLDPOINT_COMMAND: command,
      HOLDPOINT_RELAYS: relaysFor(hosts),
    };
    // Node's own pipes are sockets, which a program cannot open as /dev/stdout.
    const script = merged
      ? `set -o pipefail; ${line} 2>&1 </dev/null | cat`
      : piped
        ? `set -o pipefail; { ${line} 2>&1 >&3 3>&- | cat >&2; } 3>&1`
        : `exec ${line}`;
    const child = spawnTracked("/bin/bash", ["--norc", "-c", script], {
      env: { ...env, ...inside, PATH: trustedPath, HOME: this.home, TMPDIR: this.temp },
      cwd: "/",
      tether: true,
      terminal: terminal ? "streams" : undefined,
    });
    void child.exited.then(() => this.#send({ type: "ended" }));
    this.#track(child, what);
    return child;
  }

  async close(): Promise<void> {
    const children = [...this.#children];
    for (const child of children) child.kill();
    await Promise.all(children.flatMap(({ exited, strays }) => [exited, strays]));
    await this.#folder.remove();
  }

  #track(child: Spawned, what: string): void {
    const { signal, onChild } = this.#options;
    this.#children.add(child);
    onChild?.(child, what);
    if (signal?.aborted) child.kill();
    signal?.addEventListener("abort", child.kill);
    void Promise.all([child.exited, child.strays]).then(() => {
      signal?.removeEventListener("abort", child.kill);
      this.#children.delete(child);
    });
  }

  async #wrap(view: View): Promise<string> {
    if (this.#lost) throw this.#lost;
    const id = ++this.#wraps;
    const wrapped = deferred<string>();
    this.#wrapping.set(id, wrapped);
    this.#send({ type: "wrap", id, command: INSIDE, view });
    return wrapped.promise.finally(() => this.#wrapping.delete(id));
  }

  #send(message: ToHelper): void {
    this.#helper.process.stdin.write(`${JSON.stringify(message)}\n`);
  }

  #receive(line: string): void {
    let message: FromHelper;
    try {
      message = FromHelper.parse(JSON.parse(line));
    } catch {
      this.#helper.kill();
      return;
    }
    const { id } = message;
    if (message.type === "wrapped") this.#wrapping.get(id)?.resolve(message.line);
    else if (message.type === "failed") this.#wrapping.get(id)?.reject(cannotConfine(message.why));
    else
      void this.#options
        .askHost(message.host, message.port)
        .catch(messageOf)
        .then((refusal) => this.#send({ type: "host", id, refusal }));
  }
}
