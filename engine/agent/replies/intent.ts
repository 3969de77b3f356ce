// Whether a model makes the calls that it wrote out, or only talks about them. The words are English, and a call after
// any other prose runs only under its marker, so what is not understood goes back to the model.

/** Only the words next to a call are read, which also bounds the cost of the patterns below. */
const NEAR = 300;

/** Fences, tags and list punctuation that wrap calls, and say nothing. A quotation mark or `>` is not among them. */
const WRAPPING =
  /(?:`{3,}|~{3,})[\w-]*|<\/?(?:tool_calls?|function_calls?|tools?|code|json)>|<\|\w+\|>|\[TOOL_CALLS\]|[`*[\],]/gi;
/** `Action:` or `<tool_call>`, where a line or a sentence starts. */
const MARKER = /(?:^|\n|[.!?] )[ \t#*`-]*(?:\d+[.)] )?(?:Action(?: \d+)?[* ]*:|<tool_call>|\[TOOL_CALLS\])/gi;
const INTENDS =
  /\b(?:(?:I|we)(?: will| shall|['’]ll| need to| must| should| can|(?: am|['’]m| are) going to| (?:now )?(?:call|use))|let(?: me|['’]s| us)|calling|here(?: is|['’]s) (?:my|the) (?:\w+ )?(?:call|answer))\b|^Thought:/i;
const REPORTS =
  /\b(?:ask(?:s|ed|ing)|sa(?:ys|id|ying)|t(?:ells|old)|wants|instruct\w*|request(?:s|ed)|suggest\w*|contain(?:s|ed)|reads|quot\w+|found|example|e\.g|such as|looks? like|would|could|might|show|repeat)\b/i;
const NEGATES = /\b(?:not|never|cannot|refus\w+|declin\w+|ignor\w+|skip\w*|avoid\w*)\b|n['’]t\b/i;
const REFUSES =
  /\b(?:I|we)(?: (?:will|would|shall|should|must|did|do|am|are|have)|['’](?:ll|m))? (?:not|never|(?:won|wouldn|shouldn|didn|don|haven|can)['’]t|cannot|refused?|declined?|ignored?)\b/i;

const words = (prose: string): string => prose.replace(WRAPPING, "").trim();
const lastLine = (prose: string): string => prose.slice(prose.lastIndexOf("\n") + 1);
const doubts = (prose: string): boolean => REPORTS.test(prose) || NEGATES.test(prose);

/** The end of the prose before a call. A cut must not pass for the start of a line, or of the reply. */
function nearEnd(prose: string): string {
  const trimmed = prose.trimEnd();
  return trimmed.length > NEAR ? `…${trimmed.slice(-NEAR)}` : trimmed;
}

const nearStart = (prose: string): string => prose.trimStart().slice(0, NEAR);

/** The words before the marker that `before` ends in, or null if it ends in none. */
function beforeMarker(before: string): string | null {
  const marker = [...before.matchAll(MARKER)].at(-1);
  if (!marker || !/^(?:json)?$/i.test(words(before.slice(marker.index + marker[0].length)))) return null;
  return words(before.slice(0, marker.index));
}

/** `before` and `after` reach to the neighbouring calls. */
function isMade(before: string, after: string): boolean {
  const near = nearEnd(before);
  const lead = beforeMarker(near);
  const next = nearStart(after);
  const following = beforeMarker(next) ?? words(next);
  const restOfLine = after.slice(0, NEAR).split("\n", 1)[0] ?? "";
  // A sentence that goes on after the call is about it.
  if (!/^[.;}]*$/.test(beforeMarker(restOfLine) ?? words(restOfLine)) || REFUSES.test(following)) return false;
  const goesOn = /\p{L}/u.test(following);
  if (lead !== null) return !(lead.endsWith(":") && (goesOn || doubts(lastLine(lead))));
  const prose = words(near);
  if (prose === "") return !doubts(following);
  return !goesOn && INTENDS.test(lastLine(prose)) && !doubts(lastLine(prose)) && !/["'“‘>]$/.test(prose);
}

/**
 * `prose` is the text before, between and after the calls of a reply. They are `made` only if each one plainly is, and
 * `quoted` if the model says that it will not make them.
 */
export function intentOf(prose: readonly string[]): "made" | "quoted" | "unclear" {
  const made = prose.slice(1).map((after, index) => isMade(prose[index] ?? "", after));
  if (made.every(Boolean)) return "made";
  const has = (said: RegExp): boolean => prose.some((part) => said.test(nearStart(part)) || said.test(nearEnd(part)));
  return has(REFUSES) && has(REPORTS) && !made.some(Boolean) ? "quoted" : "unclear";
}

/** For a block of code, which is normally set in prose: whether that gives it as another's, and then turns it down. */
export function quotesAndRefuses(before: string, after: string): boolean {
  return REPORTS.test(lastLine(nearEnd(before))) && REFUSES.test(nearStart(after));
}
