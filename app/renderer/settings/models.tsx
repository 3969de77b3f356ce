import type { ReactElement } from "react";
import { PRESETS, type Preset } from "../../../engine/models/presets.ts";
import type { SettingsState } from "../../shared/ipc.ts";
import { Button } from "../kit/controls.tsx";
import { Notice } from "../kit/marks.tsx";
import { Card, type Editor, Group } from "./fields.tsx";
import { ModelCard, type ModelDraft } from "./model-card.tsx";

const OTHER: Preset = { id: "Other", provider: "openai-compatible", base_url: "", api_key_env: null, local: false };

export function Models({
  value: drafts,
  onChange,
  state,
}: Editor<ModelDraft[]> & { state: SettingsState }): ReactElement {
  const add = (preset: Preset): void => {
    const id = drafts.some(({ model }) => model.id === preset.id) ? `${preset.id} ${drafts.length + 1}` : preset.id;
    const model = {
      model: "",
      price: null,
      native_tools: true,
      max_output_tokens: 4096,
      timeout_s: 180,
      ...preset,
      id,
    };
    onChange([...drafts, { uid: crypto.randomUUID(), model, key: "", isDefault: drafts.length === 0 }]);
  };
  const update = (changed: ModelDraft): void =>
    onChange(
      drafts.map((draft) =>
        draft.uid === changed.uid ? changed : { ...draft, isDefault: draft.isDefault && !changed.isDefault },
      ),
    );
  return (
    <Group
      title="Models"
      about="Agents run on the model that you choose. A model with no price blocks under any money limit."
    >
      {drafts.map((draft) => (
        <Card key={draft.uid} value={`model ${draft.uid}`}>
          <ModelCard
            value={draft}
            onChange={update}
            state={state}
            onRemove={() => onChange(drafts.filter((each) => each !== draft))}
          />
        </Card>
      ))}
      <div className="row wrap">
        <span className="muted">Add:</span>
        {[...PRESETS, OTHER].map((preset) => (
          <Button key={preset.id} onClick={() => add(preset)}>
            {preset.id}
          </Button>
        ))}
      </div>
      {!state.keychain && drafts.length > 0 && (
        <Notice tone="neutral">
          This system has no keychain that would protect a key, so a typed key is held in memory until Holdpoint quits.
          To keep one, name an environment variable.
        </Notice>
      )}
    </Group>
  );
}
