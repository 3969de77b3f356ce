import type { ReactElement } from "react";
import { formatProblem, type Problem } from "../../../engine/core/document/problem.ts";
import { Button } from "../kit/controls.tsx";
import { Scroller } from "../kit/layout.tsx";
import { Notice } from "../kit/marks.tsx";
import { Revealed } from "../kit/text.tsx";

export function UnreadableSettings({ problems, onRetry }: { problems: Problem[]; onRetry(): void }): ReactElement {
  return (
    <Scroller label="Problems">
      <div className="page stack" role="alert">
        <h1>The settings file cannot be read</h1>
        <p>It was left as it is, and no run starts until it is mended: the defaults may be looser than what you set.</p>
        <Notice tone="failed">
          <p className="prose">
            <Revealed text={problems.map(formatProblem).join("\n")} />
          </p>
        </Notice>
        <div>
          <Button onClick={onRetry}>Read it again</Button>
        </div>
      </div>
    </Scroller>
  );
}
