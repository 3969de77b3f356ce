import type { ReactElement } from "react";
import type { Picture } from "../../../engine/policy/events.ts";
import { numbered, Section } from "../kit/text.tsx";

const LEFT_OUT = { too_large: "was too large to keep", unknown_format: "is not a PNG, JPEG, GIF or WebP" };

export function Pictures({ pictures, title = "Pictures" }: { pictures: Picture[]; title?: string }): ReactElement {
  return (
    <Section title={title}>
      {numbered(pictures).map(([key, picture]) =>
        "left_out" in picture ? (
          <p key={key} className="muted small">
            Picture {key + 1} {LEFT_OUT[picture.left_out]}.
          </p>
        ) : (
          <img
            key={key}
            alt={`Number ${key + 1} from the tool`}
            src={`data:${picture.mime_type};base64,${picture.base64}`}
            style={{ maxWidth: "100%", alignSelf: "start", border: "1px solid var(--line)", borderRadius: 6 }}
          />
        ),
      )}
    </Section>
  );
}
