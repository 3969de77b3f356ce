export { sandboxFacts } from "../sandbox/describe.ts";
export { allowedImports, RULES } from "../sandbox/rules.ts";
export { Sandbox } from "../sandbox/sandbox.ts";
export { Screener, screen } from "../sandbox/screen.ts";
export type { SandboxOptions, StepResult, Syntax, Violation } from "../sandbox/types.ts";
