import { z } from "zod";
import type { Rule } from "../policy/gate/rule.ts";
import { whenOf } from "../policy/gate/rule-words.ts";

const Host = z
  .string()
  .max(260)
  .regex(
    /^(\*\.)?[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\d{1,5})?$/i,
    "must be a host's name, such as example.com, *.example.com or example.com:8443",
  );

/** What a job asks of the person, on one card at its start. */
export const Needs = z.strictObject({
  hosts: z.array(Host).max(100).optional().describe("Hosts that confined programs may reach."),
  read: z
    .array(z.string().min(1).max(1000))
    .max(100)
    .optional()
    .describe("Further files and folders that they may read."),
  variables: z
    .array(z.string().regex(/^[A-Za-z_]\w*$/, "must be the name of an environment variable, not its value"))
    .max(100)
    .optional()
    .describe("Variables of your environment that they are given."),
  max_working_seconds: z
    .number()
    .positive()
    .max(86_400)
    .optional()
    .describe("For each task, above the trusted policy's."),
  max_files_changed: z.int().min(0).max(1_000_000).optional().describe("For each task, above the trusted policy's."),
});
export type Needs = z.infer<typeof Needs>;

/** A host is asked for as the rule that passes it, so that the person's own rules still win. */
export function ruleForHost(given: string): Rule {
  const [host = "", port] = given.toLowerCase().split(":");
  const when = whenOf([
    host.startsWith("*.")
      ? { subject: "args.host", is: "endsWith", value: host.slice(1) }
      : { subject: "args.host", is: "==", value: host },
    ...(port ? [{ subject: "args.port", is: "==", value: Number(port) } as const] : []),
  ]);
  return { name: `Reach ${given}`, tool: "network", when, action: "pass" };
}
