import { type ComponentProps, type ReactElement, useState } from "react";
import { TextField } from "./controls.tsx";
import { type NumberRule, numberText, readNumber } from "./numbers.ts";

/**
 * The one field for money and numbers. Its value is the text as typed: keep that, and on submitting read it with
 * `readNumber` and the same rule. It shows what is wrong, or how it read `1,000`.
 */
export function NumberField({
  rule,
  fault,
  hint,
  ...rest
}: ComponentProps<typeof TextField> & { rule: NumberRule; value: string }): ReactElement {
  const [touched, setTouched] = useState(false);
  const { value, fault: unread } = readNumber(rest.value, rule);
  const echo = typeof value === "number" && /\d[,' ’]\d|\.\d{3}\./.test(rest.value);
  return (
    <TextField
      inputMode={rule.kind === "whole" ? "numeric" : "decimal"}
      hint={echo ? `Read as ${numberText(value, "price")}.` : hint}
      fault={(touched || rest.value !== "" ? unread : undefined) ?? fault}
      onInput={() => setTouched(true)}
      {...rest}
    />
  );
}
