import { type ReactElement, type ReactNode, useEffect, useRef } from "react";
import { pathTo } from "../../../engine/goal/subtree.ts";
import { editOf } from "../../../engine/policy/approvals/edited-arguments.ts";
import type { Answer, ApprovalRequest } from "../../../engine/policy/approvals/requests.ts";
import { Button, Field, Select, TextField } from "../kit/controls.tsx";
import { useDraft } from "../kit/drafts.ts";
import { useFocusBack } from "../kit/focus.ts";
import { Form } from "../kit/form.tsx";
import { NumberField } from "../kit/number-field.tsx";
import { type NumberRule, numberText, readNumber } from "../kit/numbers.ts";

const USES: NumberRule = { kind: "whole", required: true, positive: true, max: 1000 };
const MINUTES: NumberRule = { kind: "whole", required: true, positive: true, max: 1440 };

/** What the keys of a card's drafts start with. */
export const draftsOf = ({ request_id }: ApprovalRequest): string => `card ${request_id} `;

export interface FormProps {
  request: ApprovalRequest;
  steady: boolean;
  /** Why the last edit was turned away. */
  fault: string | undefined;
  /** It was open when its card was last shown, so the person has not just asked for it. */
  restored?: boolean;
  onAnswer(answer: Answer): unknown;
  onCancel(): void;
}

interface FrameProps extends FormProps {
  action: string;
  /** The answer, or why there is none yet. */
  answer: Answer | string;
  discard(): void;
  children: ReactNode;
}

/** Escape closes it and keeps what was typed. Cancel discards that. */
function AnswerForm({
  action,
  answer,
  discard,
  children,
  steady,
  restored,
  onAnswer,
  onCancel,
}: FrameProps): ReactElement {
  const form = useRef<HTMLFormElement>(null);
  useFocusBack();
  useEffect(() => {
    if (!restored) form.current?.querySelector<HTMLElement>(".input")?.focus();
  }, [restored]);
  const given = typeof answer === "string" ? null : answer;
  const cancel = (): void => {
    discard();
    onCancel();
  };
  return (
    <Form
      ref={form}
      className="row answer-form"
      onSubmit={() => given && onAnswer(given)}
      onKeyDown={({ key }) => key === "Escape" && onCancel()}
    >
      {children}
      <Button
        type="submit"
        look={given?.decision === "reject" ? "danger" : "primary"}
        whyNot={typeof answer === "string" && answer}
        aria-disabled={!steady && given?.decision !== "reject"}
      >
        {action}
      </Button>
      <Button onClick={cancel}>Cancel</Button>
    </Form>
  );
}

export function RejectForm(props: FormProps): ReactElement {
  const [reason, setReason, discard] = useDraft(`${draftsOf(props.request)}reason`, "");
  const isReview = props.request.kind === "review";
  return (
    <AnswerForm
      {...props}
      action={isReview ? "Send back" : "Reject"}
      answer={{ decision: "reject", reason }}
      discard={discard}
    >
      <TextField
        label={isReview ? "What should the agent mend?" : "Reason"}
        value={reason}
        onChange={setReason}
        maxLength={4000}
      />
    </AnswerForm>
  );
}

export function EditForm(props: FormProps): ReactElement {
  const { request } = props;
  const asked = JSON.stringify(request.kind === "tool_call" ? request.call.arguments : {}, null, 2);
  const [text, setText, discard] = useDraft(`${draftsOf(request)}arguments`, asked);
  const { answer, fault } = editOf(text);
  return (
    <AnswerForm
      {...props}
      action="Send through the gate"
      answer={answer ?? "Mend the arguments first."}
      discard={discard}
    >
      <Field label={answer ? "Arguments" : `Arguments (${fault})`} fault={props.fault && `Not sent: ${props.fault}`}>
        {(id) => (
          <textarea
            id={id}
            className="input mono"
            aria-invalid={props.fault !== undefined}
            rows={4}
            value={text}
            onChange={(event) => setText(event.target.value)}
          />
        )}
      </Field>
    </AnswerForm>
  );
}

export function GrantForm(props: FormProps): ReactElement {
  const { node_id: asking } = props.request;
  const [terms, setTerms, discard] = useDraft(`${draftsOf(props.request)}grant`, {
    node_id: asking,
    uses: "10",
    minutes: "30",
  });
  const { node_id } = terms;
  const [uses, minutes] = [readNumber(terms.uses, USES).value, readNumber(terms.minutes, MINUTES).value];
  const answer: Answer | string =
    uses && minutes ? { decision: "grant", node_id, uses, minutes } : "Give a number of calls and of minutes first.";
  const places = pathTo(asking).map(
    (id) => [id, id === "root" ? "The whole run" : id === asking ? "This task" : `Everything under ${id}`] as const,
  );
  return (
    <AnswerForm {...props} action="Grant" answer={answer} discard={discard}>
      <Field label="Where">
        {(id) => (
          <Select
            id={id}
            value={node_id}
            options={places}
            onChange={(chosen) => setTerms({ ...terms, node_id: chosen })}
          />
        )}
      </Field>
      <NumberField
        label="Calls, with this one"
        rule={USES}
        value={terms.uses}
        onChange={(text) => setTerms({ ...terms, uses: text })}
      />
      <NumberField
        label="Minutes"
        rule={MINUTES}
        value={terms.minutes}
        onChange={(text) => setTerms({ ...terms, minutes: text })}
      />
    </AnswerForm>
  );
}

export function RaiseForm(props: FormProps): ReactElement {
  const { request } = props;
  const { unit, limit, to } = request.kind === "ceiling" ? request : { unit: "count", limit: 0, to: 0 };
  const kind = unit === "usd" ? "money" : unit === "seconds" ? "amount" : "whole";
  const rule: NumberRule = { kind, required: true };
  const [text, setText, discard] = useDraft(`${draftsOf(request)}ceiling`, numberText(to, kind));
  const { value: raise_to, fault } = readNumber(text, rule);
  const tooLow = `It must be more than ${numberText(limit, "price")}, the present ceiling.`;
  const answer: Answer | string = raise_to && raise_to > limit ? { decision: "approve", raise_to } : (fault ?? tooLow);
  return (
    <AnswerForm {...props} action="Raise" answer={answer} discard={discard}>
      <NumberField
        label={unit === "count" ? "New ceiling" : `New ceiling, in ${unit === "usd" ? "dollars" : unit}`}
        rule={rule}
        fault={typeof answer === "string" ? answer : undefined}
        value={text}
        onChange={setText}
      />
    </AnswerForm>
  );
}
