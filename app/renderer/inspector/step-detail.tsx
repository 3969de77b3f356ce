import { ShieldAlert, ShieldCheck } from "lucide-react";
import type { ReactElement } from "react";
import type { EventOf, RunEvent } from "../../../engine/ledger/events.ts";
import { describeRow, eventOf } from "../../../engine/ledger/folds/describe.ts";
import { codeIn, costWords, duration, resolutionWords } from "../../../engine/ledger/folds/wording.ts";
import { CallArguments } from "../approvals/call-arguments.tsx";
import { RequestDetails } from "../approvals/request-details.tsx";
import { call } from "../bridge.ts";
import { StepChanges } from "../changes/step-changes.tsx";
import { Code, Violations } from "../editor/code.tsx";
import { Button } from "../kit/controls.tsx";
import { ErrorCode, Notice, Pill } from "../kit/marks.tsx";
import { Revealed, Section, TextSection } from "../kit/text.tsx";
import { ModelText } from "./model-text.tsx";
import { Pictures } from "./pictures.tsx";

interface Props<Opener> {
  opener: Opener;
  events: RunEvent[];
  /** Text that is still arriving. */
  streamed: string;
}

function ModelTurn({ opener, events, streamed }: Props<EventOf<"model_called">>): ReactElement {
  const reply = eventOf(events, "model_replied");
  const failed = eventOf(events, "model_failed");
  const ended = reply ?? failed;
  const charge = ended?.spend ?? opener.reserved;
  const { input_tokens, output_tokens, cache_read_tokens: read, cache_write_tokens: written, basis } = charge;
  const cached = read || written ? ` (${read} read from cache, ${written} written to it)` : "";
  const spend = `${input_tokens} tokens in${cached}, ${output_tokens} out (${ended ? basis : "reserved"}) · ${costWords(charge)}`;
  return (
    <>
      <p className="muted small">{[opener.model, spend, ended && duration(ended.ms)].filter(Boolean).join(" · ")}</p>
      {failed && (
        <Notice tone="failed">
          <Revealed text={`${failed.message} ${failed.suggested_action}`} />
        </Notice>
      )}
      {ended?.text ? (
        <ModelText title={reply?.cut_off ? "Reply, cut off" : "Reply"} text={ended.text} />
      ) : (
        !ended && <TextSection title="Reply" text={streamed} />
      )}
      <TextSection
        title="Tool calls"
        text={reply?.tool_calls.map(({ name, arguments: args }) => `${name} ${JSON.stringify(args)}`).join("\n")}
      />
      <TextSection title="What the model was sent" text={opener.messages.map(({ text }) => text).join("\n\n")} />
      <TextSection title="System prompt" text={opener.system} />
    </>
  );
}

/** A step of any syntax. */
function CodeStep({
  code,
  title = "Python",
  events,
  streamed,
}: Omit<Props<never>, "opener"> & { code: string; title?: string }): ReactElement {
  const finished = eventOf(events, "tool_finished");
  const result = eventOf(events, "code_finished")?.result ?? finished?.step;
  const cancelled = eventOf(events, "code_cancelled");
  return (
    <>
      <Section title={title} copy={code}>
        <Code label="The step's code" language="python" text={code} spans={result?.violations} />
      </Section>
      {result && result.violations.length > 0 ? (
        <Violations violations={result.violations} />
      ) : (
        <TextSection title="Error" text={result?.error ?? cancelled?.told} />
      )}
      <TextSection
        title={result?.stdout_cut ? "Output, cut" : "Output"}
        text={result?.stdout ?? cancelled?.stdout ?? streamed}
      />
      {finished?.pictures && <Pictures pictures={finished.pictures} />}
      <TextSection title="Final answer" text={result?.answer} />
      {result?.ran === false && <p className="muted">None of this code ran.</p>}
      {result?.ran && (
        <div className="row wrap muted small" title={result.isolation.why}>
          <Pill tone={result.os_sandbox ? "ok" : "waiting"} icon={result.os_sandbox ? ShieldCheck : ShieldAlert}>
            {result.os_sandbox ? `Confined by ${result.isolation.backend}` : "Not confined"}
          </Pill>
          {!result.os_sandbox && `${result.isolation.why} · `}
          {duration(result.ms)} of {result.limits.timeout_s} s ·{" "}
          {result.limits.mem_mb === null ? "memory not capped" : `${result.limits.mem_mb} MB cap`}
        </div>
      )}
    </>
  );
}

function ToolStep({ opener, events, streamed }: Props<EventOf<"tool_called">>): ReactElement {
  const decided = eventOf(events, "tool_decided");
  const finished = eventOf(events, "tool_finished");
  const settled = eventOf(events, "call_settled");
  const made = decided?.call ?? opener.call;
  const edited = JSON.stringify(made.arguments) !== JSON.stringify(opener.call.arguments);
  const code = codeIn(made);
  const isCommand = code === null && decided?.facts?.tool?.confined && eventOf(events, "tool_started");
  const settle = (happened: boolean): unknown =>
    call("settleCall", { run_id: opener.run_id, item: opener.item ?? 0, happened });
  return (
    <>
      {finished?.status === "unknown" && !settled && (
        <Notice tone="waiting">
          <p>
            This call started, and its outcome is unknown. Look at what it would have changed, then say what you found.
            {!decided?.facts?.undoable && " It is never repeated without asking you."}
          </p>
          <div className="row wrap" style={{ marginTop: 8 }}>
            <Button onClick={() => settle(true)}>It happened</Button>
            <Button onClick={() => settle(false)}>It did not happen</Button>
          </div>
        </Notice>
      )}
      {settled && <Notice tone="neutral">{describeRow(events).detail}.</Notice>}
      {code !== null ? (
        <CodeStep {...{ code, events, streamed }} title={edited ? "Python, as a person edited it" : undefined} />
      ) : (
        <Section
          title={edited ? "Arguments, as a person edited them" : "Arguments"}
          copy={JSON.stringify(made.arguments, null, 2)}
        >
          <CallArguments args={made.arguments} />
        </Section>
      )}
      {isCommand && (
        <>
          <TextSection title="Output" text={finished?.told ?? streamed} />
          {finished?.isolation && (
            <div className="row wrap muted small" title={finished.isolation.why}>
              <Pill tone="ok" icon={ShieldCheck}>
                Confined by {finished.isolation.backend}
              </Pill>
              {duration(finished.ms)}
            </div>
          )}
        </>
      )}
      {decided && (
        <Section title="The gate">
          <p className="prose">
            {{ run: "Allowed", hold: "Held for a person", refused: "Refused" }[decided.decision.verdict]}.{" "}
            <Revealed text={decided.decision.reason} />
            {eventOf(events, "tool_started")?.grant_id && " It ran under a grant."}
          </p>
          {decided.decision.rule !== undefined && (
            <p className="prose muted small">
              <Revealed text={`Rule: ${decided.decision.rule ?? "built into Holdpoint"}`} />
            </p>
          )}
          <ErrorCode code={decided.decision.code} />
        </Section>
      )}
      {!isCommand && <TextSection title="What the agent was told" text={finished?.told} />}
      <StepChanges events={events} />
      {code === null && finished?.pictures && <Pictures pictures={finished.pictures} />}
    </>
  );
}

export function StepDetail({ events, streamed }: Omit<Props<never>, "opener">): ReactElement | null {
  const [opener] = events;
  if (opener?.kind === "model_called") return <ModelTurn {...{ opener, events, streamed }} />;
  if (opener?.kind === "code_started") return <CodeStep code={opener.code} {...{ events, streamed }} />;
  if (opener?.kind === "tool_called") return <ToolStep {...{ opener, events, streamed }} />;
  if (opener?.kind === "item_finished" && opener.state === "done")
    return <ModelText title="Draft answer" text={opener.output} />;
  const { detail, body } = describeRow(events);
  const kind = opener?.kind === "request_opened" ? opener.request.kind : undefined;
  const closed = eventOf(events, "request_closed");
  return (
    <>
      <p className="prose">
        <Revealed text={closed ? resolutionWords(closed.resolution, kind) : body || detail} />
      </p>
      {opener?.kind === "request_opened" && (
        <Section title="What was shown">
          <RequestDetails request={opener.request} />
        </Section>
      )}
    </>
  );
}
