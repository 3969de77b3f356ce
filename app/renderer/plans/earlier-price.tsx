import type { ReactElement } from "react";
import { call } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { useDraft } from "../kit/drafts.ts";
import { Form } from "../kit/form.tsx";
import { NumberField } from "../kit/number-field.tsx";
import { readNumber } from "../kit/numbers.ts";
import { Revealed } from "../kit/text.tsx";

const PRICE = { kind: "price", required: true } as const;

/** Asks what a model's unpriced calls cost. Until a person says, no ceiling on money can be kept. */
export function EarlierPrice({ model, onSaved }: { model: string; onSaved(): void }): ReactElement {
  const [typed, setTyped, discard] = useDraft(`earlier price ${model}`, { input: "", output: "" });
  const [input, output] = [typed.input, typed.output].map((text) => readNumber(text, PRICE).value);
  const isTyped = typeof input === "number" && typeof output === "number";
  const save = async (input_usd_per_million: number, output_usd_per_million: number): Promise<void> => {
    const price = { input_usd_per_million, output_usd_per_million };
    if ((await call("priceEarlierCalls", { model, price })) === undefined) return;
    discard();
    onSaved();
  };
  return (
    <Form className="stack" style={{ marginTop: 6 }} onSubmit={() => isTyped && save(input, output)}>
      <p className="prose">
        What did <Revealed text={model || "it"} /> cost, in dollars for a million tokens?
      </p>
      <div
        className="row"
        style={{ display: "grid", gridTemplateColumns: "repeat(2, minmax(0, 1fr))", alignItems: "start" }}
      >
        <NumberField
          label="Input"
          rule={PRICE}
          value={typed.input}
          onChange={(text) => setTyped({ ...typed, input: text })}
        />
        <NumberField
          label="Output"
          rule={PRICE}
          value={typed.output}
          onChange={(text) => setTyped({ ...typed, output: text })}
        />
      </div>
      <div className="row wrap">
        <Button type="submit" whyNot={!isTyped && "Type both prices first."}>
          Save the price
        </Button>
        <Button onClick={() => save(0, 0)}>It was free</Button>
      </div>
    </Form>
  );
}
