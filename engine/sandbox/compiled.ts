import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { z } from "zod";

const COMPILE = `import json, marshal, sys
sources = json.load(sys.stdin.buffer)
code = {name: marshal.dumps(compile(text, f"<holdpoint {name}>", "exec")).hex() for name, text in sources.items()}
print(json.dumps({"python": sys.version, "code": code}))`;

const Compiled = z.strictObject({ python: z.string(), code: z.record(z.string(), z.string()) });
export type Compiled = z.infer<typeof Compiled>;

/** Null once a Python has had its first child. */
const known = new Map<string, Promise<Compiled | null> | null>();

async function compile(executable: string, sources: Record<string, string>): Promise<Compiled> {
  const running = promisify(execFile)(executable, ["-I", "-S", "-c", COMPILE], { timeout: 5000, windowsHide: true });
  running.child.stdin?.on("error", () => {}).end(JSON.stringify(sources));
  return Compiled.parse(JSON.parse((await running).stdout));
}

/**
 * Our modules' bytecode, which saves a fifth of a child's start. It is made for the second child, by a process that sees
 * no model's text, and is kept only in memory. A child that gets none compiles for itself.
 */
export async function compiledFor(executable: string, sources: () => Record<string, string>): Promise<Compiled | null> {
  const compiled = known.has(executable)
    ? (known.get(executable) ?? compile(executable, sources()).catch(() => null))
    : null;
  known.set(executable, compiled);
  return compiled;
}
