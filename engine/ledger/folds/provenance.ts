import { plural } from "../../core/plural.ts";
import type { Address, Origin } from "../../policy/approvals/addresses.ts";
import type { ApprovalRequest } from "../../policy/approvals/requests.ts";

/** What a card says of one address: `value`, then `words`, then the call whose result held it, if one did. */
export interface OriginLine {
  warns: boolean;
  value: string;
  words: string;
  result?: Origin & { from: "result" };
}

const KINDS: Record<Address["kind"], string> = { email: "address", url: "URL", account: "account" };

function lineOf(address: Address & Origin, seesPrompt: boolean): OriginLine {
  const { value, kind } = address;
  if (address.from === "input") {
    const input = address.name === "item" ? "this item" : `the input ${address.name}`;
    return { warns: false, value, words: `comes from ${input}.` };
  }
  if (address.from === "nowhere")
    return {
      warns: true,
      value,
      words: "is not in the plan, a note, or anything that the agent is recorded as reading.",
    };
  const yours = seesPrompt ? "the plan or a note" : "any prompt or note that Holdpoint saw";
  const which = address.host ? `Its host ${address.host}` : `This ${KINDS[kind]}`;
  return { warns: true, value, words: `is not in ${yours}. ${which} came from the result of`, result: address };
}

/** Warnings first. */
export function originLines(request: ApprovalRequest): OriginLine[] {
  if (request.kind !== "tool_call" || !request.provenance) return [];
  const { addresses, unchecked } = request.provenance;
  const lines = addresses.map((address) => lineOf(address, !request.origin));
  if (unchecked > 0)
    lines.unshift({ warns: true, value: plural(unchecked, "more value"), words: "like these went unchecked." });
  return lines.sort((a, b) => Number(b.warns) - Number(a.warns));
}
