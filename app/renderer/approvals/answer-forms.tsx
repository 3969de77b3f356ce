import { type FormEvent, type ReactElement, type ReactNode, useEffect, useRef, useState } from "react";
import { pathTo } from "../../../engine/goal/subtree.ts";
import { editOf } from "../../../engine/policy/approvals/edited-arguments.ts";
import type { Answer, ApprovalRequest } from "../../../engine/policy/approvals/requests.ts";
import { Button, Field, Select, TextField } from "../kit/controls.tsx";

export interface FormProps {
  request: ApprovalRequest;
  steady: boolean;
  /** Why the last edit was turned away. */
  fault: string | undefined;
  onAnswer(answer: Answer): void;
  onCancel(): void;
}

function Form({
  action,
  answer,
  children,
  steady,
  onAnswer,
  onCancel,
}: FormProps & { action: string; answer: Answer | null; children: ReactNode }): ReactElement {
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => form.current?.querySelector<HTMLElement>(".input")?.focus(), []);
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    if (answer) onAnswer(answer);
  };
  return (
    <form
      ref={form}
      className="row answer-form"
      onSubmit={submit}
      onKeyDown={({ key }) => key === "Escape" && onCancel()}
    >
      {children}
      <Button
        type="submit"
        look={answer?.decision === "reject" ? "danger" : "primary"}
        disabled={!answer}
        aria-disabled={!steady && answer?.decision !== "reject"}
      >
        {action}
      </Button>
      <Button onClick={onCancel}>Cancel</Button>
    </form>
  );
}

export function RejectForm(props: FormProps): ReactElement {
  const [reason, setReason] = useState("");
  const isReview = props.request.kind === "review";
  return (
    <Form {...props} action={isReview ? "Send back" : "Reject"} answer={{ decision: "reject", reason }}>
      <TextField
        label={isReview ? "What should the agent mend?" : "Reason"}
        value={reason}
        onChange={setReason}
        maxLength={4000}
      />
    </Form>
  );
}

export function EditForm(props: FormProps): ReactElement {
  const { request } = props;
  const [text, setText] = useState(JSON.stringify(request.kind === "tool_call" ? request.call.arguments : {}, null, 2));
  const { answer, fault } = editOf(text);
  return (
    <Form {...props} action="Send through the gate" answer={answer}>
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
    </Form>
  );
}

export function GrantForm(props: FormProps): ReactElement {
  const { node_id: asking } = props.request;
  const [[node_id, uses, minutes], setTerms] = useState([asking, "10", "30"] as [string, string, string]);
  const within = (text: string, most: number): boolean =>
    /^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most;
  const answer =
    within(uses, 1000) && within(minutes, 1440)
      ? ({ decision: "grant", node_id, uses: Number(uses), minutes: Number(minutes) } as const)
      : null;
  const places = pathTo(asking).map(
    (id) => [id, id === "root" ? "The whole run" : id === asking ? "This task" : `Everything under ${id}`] as const,
  );
  return (
    <Form {...props} action="Grant" answer={answer}>
      <Field label="Where">
        {(id) => (
          <Select id={id} value={node_id} options={places} onChange={(chosen) => setTerms([chosen, uses, minutes])} />
        )}
      </Field>
      <TextField
        label="Calls, with this one"
        type="number"
        min={1}
        max={1000}
        value={uses}
        onChange={(text) => setTerms([node_id, text, minutes])}
      />
      <TextField
        label="Minutes"
        type="number"
        min={1}
        max={1440}
        value={minutes}
        onChange={(text) => setTerms([node_id, uses, text])}
      />
    </Form>
  );
}
