import { type ReactElement, useEffect, useId, useRef, useState } from "react";
import type { ApprovalRequest } from "../../../engine/policy/approvals/requests.ts";
import { request as ask } from "../bridge.ts";
import { Button, Fault } from "../kit/controls.tsx";
import { DialogFrame } from "../kit/dialog.tsx";
import { useDraft } from "../kit/drafts.ts";
import { Form } from "../kit/form.tsx";
import { Scroller } from "../kit/layout.tsx";
import { Notice } from "../kit/marks.tsx";
import { numbered, Revealed, Section } from "../kit/text.tsx";
import { draftOf, type RuleDraft } from "../rules/draft.ts";
import { Rehearsed } from "../rules/rehearsal.tsx";
import { RuleForm } from "../rules/rule-form.tsx";
import { RuleSentence, TooWide } from "../rules/rule-sentence.tsx";
import { useChange } from "../rules/use-change.ts";
import { toast, useApp } from "../shell/app-store.ts";
import { draftsOf } from "./answer-forms.tsx";
import { useSteady } from "./use-steady.ts";

const SHOWN_CHARS = 300;

interface Props {
  request: ApprovalRequest & { kind: "tool_call" };
  onClose(): void;
}

function AllowForm({ request, onClose }: Props): ReactElement {
  const { request_id, parked, call, proposals = [] } = request;
  const group = useId();
  const [offered] = useState(() => proposals.map(({ rules }) => rules.map(draftOf)));
  const [{ chosen, offers }, keep, discard] = useDraft(`${draftsOf(request)}rules`, { chosen: 0, offers: offered });
  const [failure, setFailure] = useState<string>();
  const typed = offers[chosen] ?? [];
  const { change, drafts, trial } = useChange(null, typed, request_id);
  const actions = useRef<HTMLDivElement>(null);
  const { steady, now } = useSteady(actions, failure);
  const sent = useRef(false);
  // The form goes with its card, and a person who was typing in it must hear why.
  useEffect(
    () => () => {
      const waiting = useApp.getState().state?.requests.some((each) => each.request_id === request_id);
      if (!waiting && !sent.current) toast("failed", "This request is no longer waiting, so no rule was saved.");
    },
    [request_id],
  );

  const edit = (index: number, draft: RuleDraft): void => {
    setFailure(undefined);
    keep({ chosen, offers: offers.with(chosen, typed.with(index, draft)) });
  };
  const submit = async (): Promise<void> => {
    if (!change || sent.current || !now()) return;
    sent.current = true;
    const reply = await ask("alwaysAllow", { request_id, rules: change.add });
    if (reply.ok) return discard();
    if (reply.failure.code === "G6_E_REQUEST_CLOSED") return toast("failed", reply.failure.message);
    sent.current = false;
    setFailure(`${parked ? "The run was not continued." : "Nothing was saved or approved."} ${reply.failure.message}`);
  };
  const several = typed.length > 1;
  const args = JSON.stringify(call.arguments);
  return (
    <Form className="fill" onSubmit={submit}>
      <div className="beside">
        <Scroller label="The rule">
          <div className="padded stack" style={{ gap: 12 }}>
            <fieldset className="field offers" aria-label="What to allow">
              {numbered(proposals).map(([index, { label }]) => (
                <label key={index} className="check prose">
                  <input
                    type="radio"
                    name={group}
                    checked={index === chosen}
                    onChange={() => keep({ chosen: index, offers })}
                  />
                  <span>
                    <Revealed text={label.slice(0, SHOWN_CHARS)} />
                    {JSON.stringify(offers[index]) !== JSON.stringify(offered[index]) && (
                      <span className="muted"> (edited)</span>
                    )}
                  </span>
                </label>
              ))}
            </fieldset>
            {numbered(typed).map(([index, draft]) => (
              <fieldset key={`${chosen} ${index}`} className="field ruled" aria-label={`Rule ${index + 1}`}>
                {several && (
                  <h3>
                    Rule {index + 1} of {typed.length}
                  </h3>
                )}
                <RuleForm
                  fixedAction
                  draft={draft}
                  faults={drafts[index]?.faults ?? {}}
                  onChange={(changed) => edit(index, changed)}
                />
              </fieldset>
            ))}
          </div>
        </Scroller>
        <Scroller label="What it would do">
          <div className="padded stack" style={{ gap: 12 }}>
            <Section title="From now on">
              {change ? (
                numbered(drafts).map(([key, { rule }]) => (
                  <div key={key} className="stack">
                    {rule && <RuleSentence rule={rule} />}
                    <TooWide rule={rule} />
                  </div>
                ))
              ) : (
                <p className="muted">Shown once the rule is complete.</p>
              )}
            </Section>
            {change && trial && trial.verdict !== "run" && (
              <Notice tone="waiting">
                <p role="status" className="prose">
                  As edited, {several ? "these rules" : "this rule"} would not pass this very call.{" "}
                  {trial.rule ? <Revealed text={trial.reason} /> : "Confirming still approves it, this once."}
                </p>
              </Notice>
            )}
            {change && <Rehearsed change={change} />}
          </div>
        </Scroller>
      </div>
      <div ref={actions} className="row action-bar">
        {failure ? (
          <span className="grow">
            <Fault>{failure}</Fault>
          </span>
        ) : (
          <span className="grow clip muted" title={args.slice(0, 2000)}>
            This call: <Revealed text={`${call.tool} ${args.slice(0, SHOWN_CHARS)}`} />
          </span>
        )}
        <Button
          onClick={() => {
            discard();
            onClose();
          }}
        >
          Cancel
        </Button>
        <Button type="submit" look="primary" whyNot={!change && "Complete the rule first."} aria-disabled={!steady}>
          {several ? "Save rules and approve" : "Save rule and approve"}
        </Button>
      </div>
    </Form>
  );
}

/** Makes a standing rule from a held call, and approves that call. */
export function AlwaysAllow(props: Props): ReactElement {
  return (
    <DialogFrame title="Always allow" onClose={props.onClose} large>
      <AllowForm {...props} />
    </DialogFrame>
  );
}
