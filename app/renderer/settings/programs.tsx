import { Plus, Trash2 } from "lucide-react";
import type { ReactElement } from "react";
import type { ProgramSettings } from "../../../engine/settings/schema.ts";
import { LABELS } from "../../shared/setting-labels.ts";
import { Button, TextField } from "../kit/controls.tsx";
import { CommandFields } from "./command-fields.tsx";
import { Card, type Editor, Group } from "./fields.tsx";

export interface ProgramDraft {
  uid: string;
  name: string;
  program: ProgramSettings;
}

function ProgramCard({ value: draft, onChange, onRemove }: Editor<ProgramDraft> & { onRemove(): void }): ReactElement {
  const { name, program } = draft;
  return (
    <fieldset className="card stack" style={{ gap: 12 }} aria-label={name}>
      <div className="fields server-fields">
        <div className="whole-row">
          <TextField
            label={LABELS.programs.name}
            required
            value={name}
            onChange={(typed) => onChange({ ...draft, name: typed })}
          />
        </div>
        <CommandFields
          value={program}
          onChange={(change) => onChange({ ...draft, program: { ...program, ...change } })}
        />
      </div>
      <div className="row">
        <span className="grow" />
        <Button look="quiet" icon={Trash2} aria-label={`Remove ${name}`} onClick={onRemove} />
      </div>
    </fieldset>
  );
}

export function Programs({ value: drafts, onChange }: Editor<ProgramDraft[]>): ReactElement {
  const add = (): void => {
    const program = { command: "", args: [], pass_env: [] };
    onChange([...drafts, { uid: crypto.randomUUID(), name: `program${drafts.length + 1}`, program }]);
  };
  return (
    <Group
      title="Programs"
      about="Agents of your own, which a plan can give a task to by name. Their model calls are metered, and their tool calls are gated."
    >
      {drafts.map((draft) => (
        <Card key={draft.uid} value={`program ${draft.uid}`}>
          <ProgramCard
            value={draft}
            onChange={(changed) => onChange(drafts.map((each) => (each === draft ? changed : each)))}
            onRemove={() => onChange(drafts.filter((each) => each !== draft))}
          />
        </Card>
      ))}
      <div>
        <Button icon={Plus} onClick={add}>
          Add a program
        </Button>
      </div>
    </Group>
  );
}
