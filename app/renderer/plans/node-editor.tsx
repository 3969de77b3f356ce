import type { ReactElement, ReactNode } from "react";
import { Button, Fault } from "../kit/controls.tsx";
import { useFocusBack } from "../kit/focus.ts";
import { Form } from "../kit/form.tsx";
import { CheckFields } from "./check-fields.tsx";
import { LinesField } from "./fields.tsx";
import { AgentFields, BatchFields, InputFields, Numbers, WaitFields } from "./node-fields.tsx";
import type { NodeForm } from "./node-form.ts";
import { applyForm, changeForm, changeNode, usePlan } from "./plan-store.ts";

const LISTS = [
  ["constraints", "Must keep to, one a line"],
  ["success_criteria", "Done when, one a line"],
] as const;

function Group({ title, children }: { title: string; children: ReactNode }): ReactElement {
  return (
    <details>
      <summary>{title}</summary>
      <div className="stack">{children}</div>
    </details>
  );
}

export function NodeEditor({ form }: { form: NodeForm }): ReactElement {
  useFocusBack();
  const fault = usePlan((store) => store.formFault);
  const { node, lines } = form;
  return (
    <Form
      className="node-editor stack"
      aria-label={form.type === "add" ? "New task" : "This task"}
      onSubmit={applyForm}
    >
      <LinesField label="Goal" autoFocus value={node.goal} onChange={(goal) => changeNode({ goal })} />
      <InputFields form={form} />
      <WaitFields form={form} />
      <Numbers form={form} names={["max_cost_usd", "max_execution_seconds", "max_tokens_per_hour"]} />
      <div>
        <Group title="Agent and tools">
          <AgentFields form={form} />
        </Group>
        <Group title="What it is told">
          <LinesField
            label="Background"
            value={node.context ?? ""}
            onChange={(text) => changeNode({ context: text || undefined })}
          />
          {LISTS.map(([key, label]) => (
            <LinesField
              key={key}
              label={label}
              value={lines[key] ?? node[key]?.join("\n") ?? ""}
              onChange={(text) => changeForm({ lines: { ...lines, [key]: text } })}
            />
          ))}
        </Group>
        <Group title="Checks">
          <CheckFields checks={form.checks ?? node.checks ?? []} onChange={(checks) => changeForm({ checks })} />
        </Group>
        <Group title="Many items">
          <BatchFields form={form} />
        </Group>
      </div>
      <div className="row form-bar">
        <span className="grow">
          {fault ? <Fault>{fault}</Fault> : <span className="muted small">All else in the file stays as it is.</span>}
        </span>
        <Button onClick={() => usePlan.setState({ form: null, formFault: null })}>Cancel</Button>
        <Button type="submit" look="primary">
          Apply
        </Button>
      </div>
    </Form>
  );
}
