import { Tabs } from "radix-ui";
import { type ReactElement, type ReactNode, useEffect } from "react";
import { batchesOf, currentBatch } from "../../../engine/ledger/folds/batch-view.ts";
import type { RunView } from "../../../engine/ledger/folds/run-view.ts";
import { BatchTab } from "../batch/batch-tab.tsx";
import { ChangesTab } from "../changes/changes-tab.tsx";
import { useChanges } from "../changes/use-changes.ts";
import { Contained } from "../kit/layout.tsx";
import { ResultTab } from "./result-tab.tsx";
import { type RunTab, showTab, useRun } from "./run-store.ts";

export function RunTabs({ view, steps }: { view: RunView; steps: ReactNode }): ReactElement {
  const tab = useRun((store) => store.tab) ?? (currentBatch(view) ? "batch" : "steps");
  const changes = useChanges(view);
  const review = view.requests.find(({ kind, item }) => kind === "review" && !item)?.request_id;
  useEffect(() => {
    if (review) showTab("result");
  }, [review]);
  const total = changes.value?.total;
  const tabs: [RunTab, string, ReactNode][] = [
    ["steps", "Steps", steps],
    [
      "changes",
      total ? `Changes (${total.toLocaleString("en-US")})` : "Changes",
      <ChangesTab key="changes" view={view} changes={changes} />,
    ],
    ["result", "Result", <ResultTab key="result" view={view} changes={changes.value} />],
  ];
  if (batchesOf(view).length > 0) tabs.unshift(["batch", "Batch", <BatchTab key="batch" view={view} />]);
  return (
    <Tabs.Root className="fill" value={tab} onValueChange={(value) => showTab(value as RunTab)}>
      <Tabs.List className="run-tabs" aria-label="Views of the run">
        {tabs.map(([value, label]) => (
          <Tabs.Trigger key={value} value={value} className="tab">
            {label}
          </Tabs.Trigger>
        ))}
      </Tabs.List>
      {tabs.map(([value, , content]) => (
        <Tabs.Content key={value} value={value} className={value === tab ? "fill" : undefined} tabIndex={-1}>
          <Contained>{content}</Contained>
        </Tabs.Content>
      ))}
    </Tabs.Root>
  );
}
