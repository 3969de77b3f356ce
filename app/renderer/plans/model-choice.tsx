import type { ReactElement } from "react";
import { useQuery } from "../bridge.ts";
import { Button, Field, Select } from "../kit/controls.tsx";
import { show } from "../shell/app-store.ts";
import { usePlan } from "./plan-store.ts";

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
  const options = models.map(({ id, model }) => [id, id === model ? id : `${id} (${model})`] as const);
  return (
    <Field label="Model">
      {(id) => (
        <Select
          id={id}
          value={chosen ?? default_model ?? first.id}
          options={options}
          onChange={(modelId) => usePlan.setState({ modelId })}
        />
      )}
    </Field>
  );
}
