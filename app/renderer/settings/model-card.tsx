import { Trash2 } from "lucide-react";
import { type ReactElement, useId, useState } from "react";
import type { ModelSettings } from "../../../engine/settings/schema.ts";
import type { Reply, SettingsState } from "../../shared/ipc.ts";
import { LABELS } from "../../shared/setting-labels.ts";
import { request } from "../bridge.ts";
import { Button, Checkbox, Field, Select, TextField } from "../kit/controls.tsx";
import { Notice, Pill } from "../kit/marks.tsx";
import { Revealed } from "../kit/text.tsx";
import { type Editor, NumberField } from "./fields.tsx";
import { PriceFields } from "./price-fields.tsx";

/** A model being edited. `key` is what was typed: empty leaves the stored key, and null forgets it. */
export interface ModelDraft {
  uid: string;
  /** Its name in the settings file, if it is there. Its key is stored under that. */
  savedAs?: string;
  model: ModelSettings;
  key: string | null;
  isDefault: boolean;
}

type Question = "list" | "test";

interface Outcome {
  tone: "ok" | "waiting" | "failed" | "busy";
  words: string;
}

const KEY_WORDS = {
  keychain: "Stored in the system's keychain",
  memory: "Held until Holdpoint quits",
  environment: "Read from the variable",
  none: "None",
};

const PROTOCOLS: [ModelSettings["provider"], string][] = [
  ["openai-compatible", "OpenAI-compatible"],
  ["openai-responses", "OpenAI Responses"],
  ["anthropic", "Anthropic"],
  ["gemini", "Gemini"],
  ["azure", "Azure OpenAI"],
];

const EFFORTS: [NonNullable<ModelSettings["reasoning_effort"]> | "default", string][] = [
  ["default", "The model's own"],
  ["none", "None"],
  ["minimal", "Minimal"],
  ["low", "Low"],
  ["medium", "Medium"],
  ["high", "High"],
  ["xhigh", "Extra high"],
  ["max", "Maximum"],
];

export function ModelCard({
  value: draft,
  onChange,
  state,
  onRemove,
}: Editor<ModelDraft> & { state: SettingsState; onRemove(): void }): ReactElement {
  const { model, key, savedAs = model.id } = draft;
  const onAzure = model.provider === "azure";
  const listId = useId();
  const [offered, setOffered] = useState<string[]>([]);
  const [outcome, setOutcome] = useState<(Outcome & { of: Question; asked: string }) | null>(null);
  // An answer says nothing of a model that has been changed since.
  const { provider, base_url, api_key_env } = model;
  const subjects = {
    list: JSON.stringify([provider, base_url, api_key_env, key]),
    test: JSON.stringify([{ ...model, id: "" }, key]),
  };
  const set = (change: Partial<ModelSettings>): void => onChange({ ...draft, model: { ...model, ...change } });
  const attempt = async <Value,>(
    of: Question,
    asking: Promise<Reply<Value>>,
    say: (value: Value) => Outcome,
  ): Promise<void> => {
    const about = { of, asked: subjects[of] };
    setOutcome({ ...about, tone: "busy", words: "Asking the server…" });
    const reply = await asking;
    setOutcome(
      reply.ok
        ? { ...about, ...say(reply.value) }
        : { ...about, tone: "failed", words: `${reply.failure.message} ${reply.failure.suggested_action}` },
    );
  };
  const list = (): Promise<void> =>
    attempt(
      "list",
      request("listModels", { model: { ...model, id: savedAs, model: model.model || "(any)" }, key: key ?? undefined }),
      (names) => {
        setOffered(names);
        const words =
          names.length > 0
            ? `The server offers ${names.slice(0, 5).join(", ")}${names.length > 5 ? ` and ${names.length - 5} more` : ""}. ${onAzure ? "Under Model, give the name of your deployment of one." : "Choose one under Model."}`
            : "The server lists no models.";
        return { tone: "ok", words };
      },
    );
  const test = (): Promise<void> =>
    attempt(
      "test",
      request("testConnection", { model: { ...model, id: savedAs }, key: key ?? undefined }),
      ({ ms, usage_reported, tools_problem }) => {
        const words = `It answered in ${ms} ms.${usage_reported ? "" : " It reports no usage, so tokens will be estimated high."}`;
        return tools_problem
          ? { tone: "waiting", words: `${words} But only code agents will work. ${tools_problem}` }
          : { tone: "ok", words };
      },
    );
  const noAddress = base_url.trim() === "" && "Fill in Address first.";
  const source = key === null ? "none" : (state.keys[savedAs] ?? "none");
  return (
    <fieldset className="card stack" style={{ gap: 12 }} aria-label={model.id}>
      <div className="fields">
        <TextField label={LABELS.models.id} required value={model.id} onChange={(id) => set({ id })} />
        <TextField
          label={LABELS.models.base_url}
          required
          type="url"
          placeholder={onAzure ? "https://NAME.openai.azure.com" : "http://127.0.0.1:8080/v1"}
          value={model.base_url}
          onChange={(typed) => set({ base_url: typed })}
        />
        <TextField
          label={LABELS.models.model}
          required
          placeholder={onAzure ? "Your deployment's name" : undefined}
          list={listId}
          value={model.model}
          onChange={(name) => set({ model: name })}
        />
        <TextField
          label="API key"
          type="password"
          placeholder={KEY_WORDS[source]}
          value={key ?? ""}
          onChange={(typed) => onChange({ ...draft, key: typed })}
        />
        <TextField
          label={LABELS.models.api_key_env}
          placeholder="None"
          value={model.api_key_env ?? ""}
          onChange={(name) => set({ api_key_env: name || null })}
        />
        <Field label={LABELS.models.provider}>
          {(id) => (
            <Select
              id={id}
              value={model.provider}
              onChange={(chosen) => set({ provider: chosen })}
              options={PROTOCOLS}
            />
          )}
        </Field>
        <Field label={LABELS.models.reasoning_effort}>
          {(id) => (
            <Select
              id={id}
              value={model.reasoning_effort ?? "default"}
              onChange={(effort) => set({ reasoning_effort: effort === "default" ? undefined : effort })}
              options={EFFORTS}
            />
          )}
        </Field>
        <NumberField
          label={LABELS.models.max_output_tokens}
          value={model.max_output_tokens}
          onChange={(tokens) => set({ max_output_tokens: tokens ?? 0 })}
        />
        <NumberField
          label={LABELS.models.timeout_s}
          kind="amount"
          value={model.timeout_s}
          onChange={(seconds) => set({ timeout_s: seconds ?? 0 })}
        />
        <NumberField
          label={LABELS.models.temperature}
          kind="amount"
          blank="The server's own"
          value={model.temperature ?? null}
          onChange={(temperature) => set({ temperature: temperature ?? undefined })}
        />
        <PriceFields model={model} set={set} />
      </div>
      <datalist id={listId}>
        {offered.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <div className="row wrap" style={{ columnGap: 14 }}>
        <Checkbox label="Local and free" checked={model.local} onChange={(local) => set({ local })} />
        <Checkbox
          label="Has native tool calls"
          checked={model.native_tools}
          onChange={(native_tools) => set({ native_tools })}
        />
        <Checkbox
          label="Sees pictures"
          checked={model.sees_pictures ?? false}
          onChange={(sees_pictures) => set({ sees_pictures })}
        />
        <span className="grow" />
        <div className="row wrap">
          {(source === "keychain" || source === "memory") && (
            <Button onClick={() => onChange({ ...draft, key: null })}>Forget the key</Button>
          )}
          {draft.isDefault ? (
            <Pill tone="busy">Default</Pill>
          ) : (
            <Button onClick={() => onChange({ ...draft, isDefault: true })}>Make default</Button>
          )}
          <Button onClick={list} whyNot={noAddress}>
            List models
          </Button>
          <Button onClick={test} whyNot={noAddress || (model.model.trim() === "" && "Fill in Model first.")}>
            Test connection
          </Button>
          <Button look="quiet" icon={Trash2} aria-label={`Remove ${model.id}`} onClick={onRemove} />
        </div>
      </div>
      {outcome && outcome.asked === subjects[outcome.of] && (
        <div role="status">
          <Notice tone={outcome.tone}>
            <Revealed text={outcome.words} />
          </Notice>
        </div>
      )}
    </fieldset>
  );
}
