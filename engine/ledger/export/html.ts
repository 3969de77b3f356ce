import { Halt } from "../../core/halt.ts";
import { revealHidden, revealInProse } from "../../core/hidden-characters.ts";
import { plural } from "../../core/plural.ts";
import { checkText } from "../../goal/check-text.ts";
import { NO_CALLS, troubleWords } from "../folds/calls.ts";
import { describeRow } from "../folds/describe.ts";
import { type Recaps, recapLines } from "../folds/recap-words.ts";
import { lineOf } from "../folds/row.ts";
import { isScripted, type RunView, statusOf } from "../folds/run-view.ts";
import { reachWords, statusWords, usageWords } from "../folds/wording.ts";
import type { Ledger } from "../ledger.ts";
import { logOf } from "./index.ts";

const STYLE = `
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
pre { white-space: pre-wrap; background: #8881; padding: .75rem; border-radius: 6px; font-size: 13px; }
.row { border-left: 3px solid #8886; padding: .2rem .75rem; margin: .25rem 0; }
.ok { border-color: #1a7f37; } .refused, .waiting { border-color: #bf8700; } .failed { border-color: #cf222e; }
small { opacity: .75; }`;

function text(value: string, reveal = revealHidden): string {
  return reveal(value.replaceAll("\r\n", "\n")).replace(/[&<>"']/g, (special) => `&#${special.charCodeAt(0)};`);
}

function recap(recaps: Recaps): string {
  return recapLines(recaps)
    .map(({ title, tone, headline, entries, unlisted }) => {
      const items = [...(unlisted > 0 ? [`${unlisted} before these`] : []), ...entries.map(lineOf)];
      const list = items.map((item) => `<li>${text(item)}</li>`).join("");
      return `<details class="row ${tone}"><summary><b>${title}</b> ${text(headline)}</summary><ul>${list}</ul></details>`;
    })
    .join("\n");
}

function answers({ started, nodes }: RunView): string {
  return started.plan.nodes
    .flatMap(({ node_id, goal }) => {
      const { finished, review } = nodes[node_id] ?? {};
      if (!finished) return [];
      const checks = finished.checks.map(
        ({ check, passed, reason }) =>
          `<li>${passed ? "Passed" : "Failed"}: ${text(`${checkText(check)} (${reason})`)}</li>`,
      );
      const reviewed = review ? ` ${review.accepted ? "Accepted" : "Rejected"} by ${review.by}. ${review.reason}` : "";
      const label = finished.status === "draft" ? `A draft.${reviewed}` : finished.message;
      return `<h3>${text(goal)}</h3><p>${text(label)}</p><pre>${text(finished.output, revealInProse)}</pre><ul>${checks.join("")}</ul>`;
    })
    .join("\n");
}

/** One page with no script and no outside reference. Everything from the run is escaped. */
export async function* htmlReport(ledger: Ledger, runId: string): AsyncGenerator<string> {
  const view = await ledger.view(runId);
  if (!view) throw new Halt("G6_E_RUN_UNKNOWN", `There is no run ${runId}.`);
  const { title, plan, model, source, at } = view.started;
  const { faults, events } = await ledger.verify(runId);
  const [last] = await ledger.events(runId, view.seq - 1, 1);
  const [run] = await ledger.findRuns(runId);
  const facts = [
    statusWords(statusOf(view), source, run),
    troubleWords(run?.calls ?? NO_CALLS),
    model?.name,
    isScripted(view) && !model?.scripted && "keeps scripted answers",
    usageWords(view.usage),
  ]
    .filter(Boolean)
    .join(" · ");
  const chain =
    faults[0]?.message ?? `The chain of ${plural(events, "event")} verified at export, and ends in ${last?.hash}.`;
  yield `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${text(title)}</title><style>${STYLE}</style>
<h1>${text(title)}</h1><p>${text(facts)}</p><p>${text(view.finished?.message ?? "")}</p>
<p><small>Run ${text(runId)}, started ${new Date(at).toISOString()}. ${text(reachWords(view.started))} ${text(chain)}</small></p>
${recap(await ledger.recap(runId))}
<h2>Answers</h2>${answers(view)}
<h2>Plan</h2><pre>${text(plan.text)}</pre>${plan.dropped.map((node) => `<p>Not run: ${text(`${node.node_id}, as ${node.reason}`)}</p>`).join("")}
<h2>Steps</h2>\n`;
  for await (const entry of logOf(ledger, runId)) {
    const { tone, label, target, detail, body } = describeRow(entry.events, plan.spec);
    const [opener] = entry.events;
    const full = opener?.kind === "request_opened" ? JSON.stringify(opener.request, null, 2) : body;
    const line = `<small>${new Date(opener?.at ?? at).toISOString().slice(11, 19)}</small> <b>${text(label)}</b> ${target && `<code>${text(target)}</code> `}${text(detail)}`;
    yield full
      ? `<details class="row ${tone}"><summary>${line}</summary><pre>${text(full)}</pre></details>\n`
      : `<div class="row ${tone}">${line}</div>\n`;
  }
  yield "</html>\n";
}
