import { Plus, Trash2 } from "lucide-react";
import { type ReactElement, useState } from "react";
import type { Tone } from "../../../engine/ledger/folds/describe.ts";
import type { WebhookSettings } from "../../../engine/settings/schema.ts";
import { plainWords } from "../../shared/plain-words.ts";
import { LABELS } from "../../shared/setting-labels.ts";
import { request, useQuery } from "../bridge.ts";
import { Button, Checkbox, Field, Select, TextField } from "../kit/controls.tsx";
import { Notice } from "../kit/marks.tsx";
import { numbered } from "../kit/text.tsx";
import { when } from "../kit/time.ts";
import { type Editor, Group } from "./fields.tsx";

const FORMATS = [
  ["auto", "By its address"],
  ["slack", "Slack"],
  ["ntfy", "ntfy"],
  ["json", "Plain JSON"],
] as const;

function WebhookCard({
  value: webhook,
  onChange,
  onRemove,
}: Editor<WebhookSettings> & { onRemove(): void }): ReactElement {
  const { url } = webhook;
  const [editing, setEditing] = useState(false);
  const [tested, setTested] = useState<{ of: string; tone: Tone; words: string } | null>(null);
  const subject = JSON.stringify([url, webhook.format]);
  const last = useQuery("lastDelivery", { url });
  const set = (change: Partial<WebhookSettings>): void => onChange({ ...webhook, ...change });
  const test = async (): Promise<void> => {
    setTested({ of: subject, tone: "busy", words: "Sending…" });
    const reply = await request("testWebhook", webhook);
    const failure = reply.ok ? reply.value.failure : reply.failure.message;
    const words = failure ? `The test was not delivered. ${plainWords(failure)}` : "The test was delivered.";
    setTested({ of: subject, tone: failure ? "failed" : "ok", words });
  };
  const delivery = last.current ? last.value : null;
  return (
    <fieldset className="card stack" style={{ gap: 12 }} aria-label={`Webhook ${webhook.name ?? ""}`.trim()}>
      <div className="fields">
        <TextField
          label="Name"
          placeholder="My phone"
          value={webhook.name ?? ""}
          onChange={(name) => set({ name: name || undefined })}
        />
        <Field label="Form">
          {(id) => (
            <Select
              id={id}
              value={webhook.format ?? "auto"}
              options={FORMATS}
              onChange={(format) => set({ format: format === "auto" ? undefined : format })}
            />
          )}
        </Field>
      </div>
      <TextField
        label={LABELS.webhooks.url}
        hint="Slack's incoming webhook, or an ntfy topic. It is saved in settings.json, where cron can read it."
        placeholder="https://ntfy.sh/a-topic-that-nobody-can-guess"
        type={editing ? "text" : "password"}
        required
        value={url}
        onFocus={() => setEditing(true)}
        onBlur={() => setEditing(false)}
        onChange={(typed) => set({ url: typed.trim() })}
      />
      <div className="row wrap">
        <Checkbox
          label="Also send arguments and answers"
          checked={webhook.details}
          onChange={(details) => set({ details })}
        />
        <span className="grow" />
        <Button whyNot={url === "" && "Give its address first."} onClick={test}>
          Test
        </Button>
        <Button look="quiet" icon={Trash2} aria-label="Remove this webhook" onClick={onRemove} />
      </div>
      <div role="status">
        {tested?.of === subject ? (
          <Notice tone={tested.tone}>{tested.words}</Notice>
        ) : (
          delivery && (
            <Notice tone={delivery.failure ? "failed" : "ok"}>
              The last message ({when(delivery.at)}) was{" "}
              {delivery.failure ? `not delivered. ${plainWords(delivery.failure)}` : "delivered."}
            </Notice>
          )
        )}
      </div>
    </fieldset>
  );
}

export function Webhooks({ value: webhooks, onChange }: Editor<WebhookSettings[]>): ReactElement {
  return (
    <Group
      title="Webhooks"
      about="Be told when a run needs you, ends or is killed. A message names the run and what it needs. It can approve nothing."
    >
      {numbered(webhooks).map(([index, webhook]) => (
        <WebhookCard
          key={index}
          value={webhook}
          onChange={(changed) => onChange(webhooks.with(index, changed))}
          onRemove={() => onChange(webhooks.toSpliced(index, 1))}
        />
      ))}
      <div>
        <Button icon={Plus} onClick={() => onChange([...webhooks, { url: "", details: false }])}>
          Add a webhook
        </Button>
      </div>
    </Group>
  );
}
