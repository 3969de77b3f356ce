import type { ReactElement } from "react";
import { revealHidden } from "../../../engine/core/hidden-characters.ts";
import { Code } from "../editor/code.tsx";

/** Code that waits for a person, with anything invisible in it spelt out. */
export function StepCode({ code }: { code: string }): ReactElement {
  return <Code label="The code that would run" language="python" text={revealHidden(code)} />;
}
