import { diffLines } from "diff";
import type { ReactElement } from "react";
import { plural } from "../../../engine/core/plural.ts";
import type { Tone } from "../../../engine/ledger/folds/describe.ts";
import type { RefusalSummary } from "../../../engine/ledger/ledger.ts";
import { ruleById } from "../../../engine/sandbox/rules.ts";
import { useQuery } from "../bridge.ts";
import { Code, Violations } from "../editor/code.tsx";
import { Button } from "../kit/controls.tsx";
import { Scroller } from "../kit/layout.tsx";
import { Pill, TONE_ICONS } from "../kit/marks.tsx";
import { Revealed, Section, TextSection } from "../kit/text.tsx";
import { goToRun } from "../run/run-store.ts";
import type { Tried } from "./scratch.tsx";

export const FATES: Record<RefusalSummary["fate"], { tone: Tone; words: string }> = {
  recovered: { tone: "ok", words: "Recovered" },
  ended_run: { tone: "failed", words: "Out of turns" },
  cut_short: { tone: "neutral", words: "Cut short" },
  open: { tone: "busy", words: "Still trying" },
};

const CUT_SHORT_BY: Record<string, string> = {
  G6_E_INTERRUPTED: "Holdpoint was closed, or crashed,",
  G6_E_STOPPED: "The run was killed",
  G6_E_PARKED: "The run was parked",
  G6_E_RESOURCE_LIMIT: "A ceiling was reached",
  G6_E_AGENT_DEADLINE: "Time ran out",
  G6_E_AGENT_SMOLAGENTS_AGENT_FAILED: "The model failed",
};

function unified(before: string, after: string): string {
  const changes = diffLines(`${before}\n`, `${after}\n`, { timeout: 200 }) ?? [
    { removed: true, added: false, value: `${before}\n` },
    { added: true, removed: false, value: `${after}\n` },
  ];
  return changes
    .map(({ added, removed, value }) => value.slice(0, -1).replace(/^/gm, added ? "+ " : removed ? "- " : "  "))
    .join("\n");
}

export function RefusalDetail({
  refusal,
  version,
  onTry,
}: {
  refusal: RefusalSummary;
  version: number;
  onTry(step: Tried): void;
}): ReactElement | null {
  const { run_id, seq } = refusal;
  const detail = useQuery("refusalDetail", { run_id, seq }, version).value;
  if (!detail) return null;
  const { tone, words } = FATES[detail.fate];
  return (
    <Scroller label="The refusal">
      <div className="padded stack" style={{ gap: 12 }}>
        <div className="row wrap">
          <h2 className="grow clip">
            <Revealed text={detail.title} />
          </h2>
          <Button onClick={() => goToRun(run_id, seq)}>Show in its run</Button>
          <Button onClick={() => onTry(detail)}>Try in scratch</Button>
        </div>
        <div className="row muted">
          <Pill tone={tone} icon={TONE_ICONS[tone]}>
            {words}
          </Pill>
          {plural(detail.tokens_lost, "token")} lost
        </div>
        {detail.fate === "cut_short" && (
          <p className="muted">
            {CUT_SHORT_BY[detail.ended_with] ?? `Something else (${detail.ended_with}) ended the task`} before another
            step ran cleanly. The refusal did not end it.
          </p>
        )}
        <Code label="The refused code" language="python" text={detail.code} spans={detail.violations} />
        <Violations violations={detail.violations} />
        <Section title="Why these rules exist">
          {detail.rules.map((id) => (
            <p key={id}>
              <strong>{ruleById(id).title}.</strong> {ruleById(id).why}
            </p>
          ))}
        </Section>
        <TextSection
          title="What it tried next"
          text={detail.next_code === null ? null : unified(detail.code, detail.next_code)}
          diff
        />
        <TextSection title="What the model was told" text={detail.told} />
      </div>
    </Scroller>
  );
}
