import { type ReactElement, useEffect, useRef, useState } from "react";
import { request } from "../bridge.ts";
import { Button, Fault } from "../kit/controls.tsx";
import { useFocusBack } from "../kit/focus.ts";
import { Form } from "../kit/form.tsx";
import { Scroller } from "../kit/layout.tsx";
import { type Editing, setEditing } from "./editing.ts";
import { Rehearsed } from "./rehearsal.tsx";
import { RuleForm } from "./rule-form.tsx";
import { RuleSentence, TooWide } from "./rule-sentence.tsx";
import { TryCall } from "./try-call.tsx";
import { useChange } from "./use-change.ts";

interface Props {
  editing: Editing;
  version: string;
  onSaved(): void;
}

/** One addition, edit or removal, beside what it would do. */
export function RuleEditor({ editing, version, onSaved }: Props): ReactElement {
  const { saved, draft, touched } = editing;
  const { change, drafts } = useChange(saved?.digest ?? null, draft ? [draft] : []);
  const { rule = saved?.rule ?? null, faults = {} } = drafts[0] ?? {};
  const [failure, setFailure] = useState<string>();
  useFocusBack();
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus(), []);
  const title = draft ? (saved ? "Edit a rule" : "Add a rule") : "Remove this rule?";
  const ready = touched || saved ? change : null;

  const submit = async (): Promise<void> => {
    if (!ready) return;
    const reply = await request("changeRules", ready);
    if (!reply.ok) return setFailure(`Not saved. ${reply.failure.message} ${reply.failure.suggested_action}`);
    setEditing(null);
    onSaved();
  };
  return (
    <div className="beside">
      <Form className="fill" aria-label={title} onSubmit={submit}>
        <Scroller label="The rule">
          <div className="page stack" style={{ gap: 14 }}>
            <h1 ref={heading} tabIndex={-1} style={{ outline: 0 }}>
              {title}
            </h1>
            {draft && (
              <RuleForm
                draft={draft}
                faults={faults}
                onChange={(changed) => {
                  setFailure(undefined);
                  setEditing({ saved, draft: changed, touched: true });
                }}
              />
            )}
            {ready && rule && (
              <div className="card in-words">
                <RuleSentence rule={rule} />
              </div>
            )}
            {ready && draft && <TooWide rule={rule} />}
          </div>
        </Scroller>
        <div className="row action-bar">
          <span className="grow">
            {failure ? (
              <Fault>{failure}</Fault>
            ) : (
              <span className="muted">Live runs follow it from their next call.</span>
            )}
          </span>
          <Button onClick={() => setEditing(null)}>Cancel</Button>
          <Button
            type="submit"
            look={draft ? "primary" : "danger"}
            whyNot={touched ? !ready && "Complete the rule first." : "Nothing has been changed."}
          >
            {draft ? "Save rule" : "Remove rule"}
          </Button>
        </div>
      </Form>
      <Scroller label="What it would do">
        <div className="padded stack loose">
          <Rehearsed change={ready} />
          <TryCall change={ready} version={version} />
        </div>
      </Scroller>
    </div>
  );
}
