import { File, FilePlus, FolderOpen } from "lucide-react";
import type { ReactElement } from "react";
import { type Agent, folderOf, withFolder, withPermissions } from "../../../engine/plan/agent-choices.ts";
import { withInputs } from "../../../engine/plan/inputs/names.ts";
import type { WrittenNode } from "../../../engine/plan/outline/types.ts";
import { call } from "../bridge.ts";
import { Button, Checkbox, Field, Select, TextField } from "../kit/controls.tsx";
import { NumberField } from "../kit/number-field.tsx";
import { AgentKindChoice, ProgramChoice, ToolChoices } from "./agent-fields.tsx";
import { LinesField, PathRow } from "./fields.tsx";
import { type NodeForm, NUMBERS, type NumberName, numberShown } from "./node-form.ts";
import { changeForm, changeNode, usePlan } from "./plan-store.ts";

// The parts of a node's form. Each writes straight into the form in the store.

type Props = { form: NodeForm };

const pick = (kind: "files" | "folder") =>
  call("pickPaths", { kind, beside: usePlan.getState().document?.path ?? null });

export function Numbers({ form, names }: Props & { names: NumberName[] }): ReactElement {
  return (
    <div className="fields narrow">
      {names.map((name) => (
        <NumberField
          key={name}
          label={NUMBERS[name][1]}
          rule={NUMBERS[name][2]}
          value={numberShown(form, name)}
          placeholder={{ max_steps: "8", max_tool_calls: "20", parallel: "1" }[name as string] ?? "None of its own"}
          onChange={(typed) => changeForm({ numbers: { ...form.numbers, [name]: typed } })}
        />
      ))}
    </div>
  );
}

export function InputFields({ form: { node } }: Props): ReactElement {
  const inputs = Object.entries(node.inputs ?? {});
  const add = async (): Promise<void> => {
    const files = (await pick("files"))?.files ?? [];
    if (files.length > 0) changeNode({ inputs: withInputs(node.inputs ?? {}, files) });
  };
  const remove = (name: string): void =>
    changeNode({
      inputs: inputs.length > 1 ? Object.fromEntries(inputs.filter(([each]) => each !== name)) : undefined,
    });
  return (
    <fieldset className="field">
      <legend>Files</legend>
      {inputs.map(([name, path]) => (
        <PathRow key={name} icon={File} path={path} note={`as ${name}`} onRemove={() => remove(name)} />
      ))}
      <div>
        <Button icon={FilePlus} onClick={add}>
          Add files…
        </Button>
      </div>
    </fieldset>
  );
}

export function AgentFields({ form }: Props): ReactElement {
  const { agent } = form.node;
  const isRoot = form.type === "change" && form.at.length === 0;
  const onChange = (changed: Agent): void => changeNode({ agent: changed });
  const own = agent ?? form.inherited;
  const folder = folderOf(own);
  const choose = async (): Promise<void> => {
    const [picked] = (await pick("folder"))?.folders ?? [];
    if (picked) onChange(withFolder(own, picked));
  };
  return (
    <>
      {!isRoot && (
        <Checkbox
          label="Has its own agent, and not the one above"
          checked={agent !== undefined}
          onChange={(yes) => changeNode({ agent: yes ? form.inherited : undefined })}
        />
      )}
      {(agent || isRoot) && (
        <>
          <ProgramChoice agent={own} onChange={onChange} />
          {!own.program && <AgentKindChoice agent={own} onChange={onChange} />}
          {folder && (
            <PathRow
              icon={FolderOpen}
              path={folder}
              note="works here"
              onRemove={() => onChange(withFolder(own, null))}
            />
          )}
          <div>
            <Button icon={FolderOpen} onClick={choose}>
              {folder ? "Choose another folder…" : "Work in a folder…"}
            </Button>
          </div>
          <ToolChoices agent={own} onChange={onChange} />
          <Checkbox
            label="May ask to use the network, send or pay"
            checked={own.permissions?.network === true}
            onChange={(yes) => onChange(withPermissions(own, { network: yes || undefined }))}
          />
          {!own.program && (
            <LinesField
              label="Instructions"
              value={own.instructions ?? ""}
              onChange={(text) => onChange({ ...own, instructions: text || undefined })}
            />
          )}
          {agent && <Numbers form={form} names={["max_steps", "max_tool_calls"]} />}
        </>
      )}
    </>
  );
}

const SOURCES = [
  ["once", "Once"],
  ["files", "For each file"],
  ["rows", "For each row of a CSV file"],
  ["answer", "For each item in the last answer"],
] as const;
const SOURCE_FIELDS = {
  files: ["Which files", "inbox/*.txt"],
  rows: ["The CSV file", "orders.csv"],
  answer: ["JSON key of the list", ". for all of the answer"],
} as const;

export function BatchFields({ form }: Props): ReactElement {
  const { for_each, on_failure } = form.node;
  const source = (["files", "rows", "answer"] as const).find((key) => for_each?.[key] !== undefined);
  const once: Partial<WrittenNode> = { for_each: undefined, parallel: undefined, on_failure: undefined };
  return (
    <>
      <div className="fields narrow">
        <Field label="Do it">
          {(id) => (
            <Select
              id={id}
              value={source ?? "once"}
              options={SOURCES}
              onChange={(key) =>
                changeNode(key === "once" ? once : { for_each: { [key]: "", skip_done: for_each?.skip_done } })
              }
            />
          )}
        </Field>
        {source && (
          <TextField
            label={SOURCE_FIELDS[source][0]}
            placeholder={SOURCE_FIELDS[source][1]}
            value={for_each?.[source] ?? ""}
            onChange={(text) => changeNode({ for_each: { ...for_each, [source]: text } })}
          />
        )}
      </div>
      {source && (
        <>
          <Numbers form={form} names={["parallel"]} />
          <Checkbox
            label="Go on after an item fails"
            checked={on_failure === "continue"}
            onChange={(yes) => changeNode({ on_failure: yes ? "continue" : undefined })}
          />
          <Checkbox
            label="Leave out what an earlier run did"
            checked={for_each?.skip_done === true}
            onChange={(yes) => changeNode({ for_each: { ...for_each, skip_done: yes || undefined } })}
          />
        </>
      )}
    </>
  );
}

/** A breakpoint is switched off and not removed, so that its name and description are not lost. */
export function WaitFields({ form: { node } }: Props): ReactElement {
  const { breakpoints = [] } = node;
  const switched = (index: number, on: boolean): WrittenNode["breakpoints"] =>
    breakpoints.map((each, at) => (at === index ? { ...each, active: on ? undefined : false } : each));
  return (
    <fieldset className="field">
      <legend>Wait for me</legend>
      {(breakpoints.length > 0 ? breakpoints : [{ name: "go_ahead", active: false }]).map(({ name, active }, index) => (
        <Checkbox
          key={name}
          label={breakpoints.length > 1 ? `Before it starts: ${name}` : "Before it starts"}
          checked={active !== false}
          onChange={(on) => changeNode({ breakpoints: breakpoints.length > 0 ? switched(index, on) : [{ name }] })}
        />
      ))}
      <Checkbox
        label="Afterwards, to review the work"
        checked={node.review === true}
        onChange={(yes) => changeNode({ review: yes || undefined })}
      />
    </fieldset>
  );
}
