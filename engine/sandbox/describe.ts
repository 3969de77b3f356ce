import { messageOf } from "../core/halt.ts";
import { Child } from "./child.ts";
import { findPython, type Python } from "./find-python.ts";
import { AUDIT_REFUSES, LIMITS } from "./rules.ts";
import type { Isolation, StepLimits } from "./types.ts";

export interface SandboxFacts {
  python: Python | null;
  problem: string | null;
  os_sandbox: boolean;
  isolation: Isolation;
  mem_mb: number | null;
}

const ADVICE = "The child shares this machine's kernel. Run agents that you believe hostile in a virtual machine.";
const probed = new Map<string, SandboxFacts>();

/** What a code step would run under here. It starts a child for the probe, and gives it no code. */
export async function sandboxFacts(): Promise<SandboxFacts> {
  let python: Python | null = null;
  try {
    python = await findPython();
    const known = probed.get(python.executable);
    if (known) return known;
    const child = await Child.start({ seed: 0 });
    await child.close();
    const { isolation, memoryCapped } = child;
    const facts = {
      python,
      problem: null,
      os_sandbox: isolation.backend !== null,
      isolation,
      mem_mb: memoryCapped ? LIMITS.mem_mb : null,
    };
    probed.set(python.executable, facts);
    return facts;
  } catch (error) {
    const problem = messageOf(error);
    return { python, problem, os_sandbox: false, isolation: { backend: null, why: problem }, mem_mb: null };
  }
}

/** The `sandbox` object of a `check` reply. */
export function describeSandbox(
  { os_sandbox, isolation, mem_mb }: SandboxFacts,
  timeout_s: number,
): Record<string, unknown> {
  return {
    holds: `a restricted syntax, and a child process with a clean environment and a deadline${os_sandbox ? ", confined by the operating system" : ""}`,
    security_boundary: false,
    advice: ADVICE,
    timeout_s,
    mem_mb,
    network: "refused",
    process: "one long-lived child for each agent",
    audit_hook_refuses: AUDIT_REFUSES,
    os_sandbox,
    isolation,
  };
}

/** The same, for full Python. `reach` says what it may do with the workspace. */
export function describeFullPython(
  isolation: Isolation,
  { timeout_s, network }: StepLimits,
  reach: string,
  environment: string | null,
): Record<string, unknown> {
  const confined = isolation.backend === null ? "which cannot be confined here" : `confined by ${isolation.backend}`;
  return {
    holds: `ordinary Python with no screen, ${confined}. ${reach}`,
    security_boundary: false,
    advice: ADVICE,
    timeout_s,
    mem_mb: null,
    network,
    process: "one long-lived child for each agent, suspended between steps",
    python_env: environment,
    os_sandbox: isolation.backend !== null,
    isolation,
  };
}
