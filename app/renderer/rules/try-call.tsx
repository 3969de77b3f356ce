import type { ReactElement } from "react";
import { create } from "zustand";
import { VERDICT_WORDS } from "../../../engine/ledger/folds/wording.ts";
import type { Trial } from "../../../engine/outside/try-call.ts";
import { editOf } from "../../../engine/policy/approvals/edited-arguments.ts";
import type { CallToTry, RuleChange } from "../../shared/rules.ts";
import { useQuery } from "../bridge.ts";
import { Fault, Field, Select, TextField } from "../kit/controls.tsx";
import { keepDraft, readDraft } from "../kit/drafts.ts";
import { Pill, TONE_ICONS } from "../kit/marks.tsx";
import { Revealed, Section } from "../kit/text.tsx";
import { useDebounced } from "../kit/time.ts";
import { VERDICT_TONES } from "./rule-sentence.tsx";

const TYPING_MS = 200;
const WAYS_IN = [
  ["hook", "The hook"],
  ["plan", "A plan"],
  ["proxy", "The proxy"],
  ["gateway", "A wrapped program"],
  ["library", "The client"],
] as const;

type Typed = Omit<CallToTry, "arguments"> & { input: string };

/** Outside the component, so that one call can be tried while rules are opened and closed. */
const useTyped = create<Typed>(() =>
  readDraft<Typed>("call to try", { source: "hook", tool: "Bash", input: "", cwd: "" }),
);
useTyped.subscribe((typed) => keepDraft("call to try", typed));

function argumentsOf(input: string): CallToTry["arguments"] | null {
  if (!/^\s*\{\s*("|\}|$)/.test(input)) return { command: input };
  const edit = editOf(input).answer;
  return edit?.arguments ?? null;
}

function Outcome({ under, trial: { verdict, reason } }: { under: string; trial: Trial }): ReactElement {
  const tone = VERDICT_TONES[verdict];
  return (
    <div role="status" aria-label={under} className="stack trial">
      <div className="row">
        <span className="grow" style={{ fontWeight: 500 }}>
          {under}
        </span>
        <Pill tone={tone} icon={TONE_ICONS[tone]}>
          {VERDICT_WORDS[verdict]}
        </Pill>
      </div>
      <p className="prose muted small">
        <Revealed text={reason} />
      </p>
    </div>
  );
}

/** `version` changes when the saved rules, or what is left of their limits, do. */
export function TryCall({ change, version }: { change: RuleChange | null; version: string }): ReactElement {
  const typed = useTyped();
  const { input, ...settled } = useDebounced(typed, TYPING_MS);
  const args = argumentsOf(input);
  const call = args && input.trim() !== "" && settled.tool.trim() !== "" ? { ...settled, arguments: args } : null;
  const { value, failure } = useQuery("tryCall", call && { call, change }, version);
  return (
    <Section title="Try a call">
      <div className="stack">
        <div className="pair">
          <TextField
            label="Tool called"
            spellCheck={false}
            maxLength={200}
            value={typed.tool}
            onChange={(tool) => useTyped.setState({ tool })}
          />
          <Field label="Way in">
            {(id) => (
              <Select
                id={id}
                value={typed.source}
                options={WAYS_IN}
                onChange={(source) => useTyped.setState({ source })}
              />
            )}
          </Field>
        </div>
        <Field label="Command, or arguments" fault={args ? undefined : "This is not a JSON object yet."}>
          {(id) => (
            <textarea
              id={id}
              className="input mono"
              rows={2}
              spellCheck={false}
              placeholder={'git push origin main\nor {"amount": 20}'}
              value={typed.input}
              onChange={({ target }) => useTyped.setState({ input: target.value })}
            />
          )}
        </Field>
        <TextField
          label="From the folder"
          placeholder="~"
          spellCheck={false}
          value={typed.cwd}
          onChange={(cwd) => useTyped.setState({ cwd })}
        />
        {call && failure ? (
          <Fault>{failure.message}</Fault>
        ) : (
          <>
            {value && <Outcome under="Under the saved rules" trial={value.saved} />}
            {value?.changed && change && <Outcome under="With this change" trial={value.changed} />}
          </>
        )}
        <p className="muted small">
          Nothing runs, and nothing is recorded.
          {typed.source === "plan" && " A plan's own permissions and rules are left out."}
        </p>
      </div>
    </Section>
  );
}
