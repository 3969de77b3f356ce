import { expect, test } from "vitest";
import { revealHidden, revealInProse } from "./hidden-characters.ts";

test.each([
  "a\u200db\u200c",
  "pay\ufe0f 1\ufe0f",
  "😀\u200dx",
  "🏴\u{e0068}\u{e0069}\u{e007f}",
  "م\u202e\u200f\u061c\u200c\u001b\r",
])("prose reveals what shapes nothing: %j", (text) => {
  expect(revealInProse(text)).toBe(revealHidden(text));
});

test("one joiner or selector may shape a character, and a second is revealed", () => {
  expect(revealInProse("م\u200c\u200cم ❤\ufe0f\ufe0f\n\t")).toBe("م\u200c⟦U+200C⟧م ❤\ufe0f⟦U+FE0F⟧\n\t");
  expect(revealHidden("م\u200cم")).toBe("م⟦U+200C⟧م");
});
