import type { TextStreamPart, ToolSet } from "ai";
import type { Carried, CarriedPiece } from "./types.ts";

const SEALS = ["reasoningEncryptedContent", "thoughtSignature", "phase"];

/** Gathers a turn of the Responses API or of Gemini. Their SDKs keep what must go back, as each piece's metadata. */
export class CarriedTurn {
  /** Characters kept beside the text. */
  size = 0;
  readonly #pieces = new Map<string, CarriedPiece>();

  note(part: TextStreamPart<ToolSet>): void {
    const type = part.type === "tool-call" ? "call" : /^(text|reasoning)-(start|delta|end)$/.exec(part.type)?.[1];
    if (type !== "call" && type !== "text" && type !== "reasoning") return;
    const id = `${type} ${type !== "call" && "id" in part ? part.id : this.#pieces.size}`;
    const piece = this.#pieces.get(id) ?? { type, text: "", metadata: {} };
    this.#pieces.set(id, piece);
    if ("text" in part) piece.text += part.text;
    for (const [provider, fields] of Object.entries(("providerMetadata" in part && part.providerMetadata) || {})) {
      for (const name of type === "reasoning" ? [...SEALS, "itemId"] : SEALS) {
        const value = fields[name];
        if (typeof value !== "string") continue;
        this.size += value.length - (piece.metadata[provider]?.[name]?.length ?? 0);
        piece.metadata[provider] = { ...piece.metadata[provider], [name]: value };
      }
    }
  }

  /** Reasoning that came unsealed cannot go back: the provider has stored nothing that its id could name. */
  ofReply(): { carried?: Carried } {
    const sealed = ({ metadata }: CarriedPiece): boolean =>
      Object.values(metadata).some((fields) => SEALS.some((name) => name in fields));
    const pieces = [...this.#pieces.values()].filter((piece) => piece.type !== "reasoning" || sealed(piece));
    return pieces.some(sealed) ? { carried: { pieces } } : {};
  }
}
