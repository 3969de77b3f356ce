import type { ReactElement } from "react";
import type { ModelSettings } from "../../../engine/settings/schema.ts";
import { useQuery } from "../bridge.ts";
import { Button, Field, Select } from "../kit/controls.tsx";
import { show } from "../shell/app-store.ts";
import { usePlan } from "./plan-store.ts";

const optionsOf = (models: ModelSettings[]): [string, string][] =>
  models.map(({ id, model }) => [id, id === model ? id : `${id} (${model})`]);

export function ModelChoice(): ReactElement | null {
  const chosen = usePlan((store) => store.modelId);
  const state = useQuery("readSettings", undefined).value;
  if (!state) return null;
  const { models = [], default_model = null } = state.settings ?? {};
  const [first] = models;
  if (!first) {
    return (
      <div className="field" style={{ justifyContent: "end" }}>
        <Button onClick={() => show("settings")}>Connect a model…</Button>
      </div>
    );
  }
  return (
    <Field label="Model">
      {(id) => (
        <Select
          id={id}
          value={chosen ?? default_model ?? first.id}
          options={optionsOf(models)}
          onChange={(modelId) => usePlan.setState({ modelId })}
        />
      )}
    </Field>
  );
}

/** A continuation stays on its model unless the person picks another. */
export function OtherModelChoice({ earlier }: { earlier: string | null | undefined }): ReactElement {
  const chosen = usePlan((store) => store.otherModelId);
  const models = useQuery("readSettings", undefined).value?.settings?.models ?? [];
  return (
    <Field label="Model">
      {(id) => (
        <Select
          id={id}
          value={chosen ?? ""}
          options={[["", earlier ? `As before (${earlier})` : "As before"], ...optionsOf(models)]}
          onChange={(modelId) => usePlan.setState({ otherModelId: modelId || null })}
        />
      )}
    </Field>
  );
}
