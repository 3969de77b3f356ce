import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CirclePause,
  CircleX,
  Info,
  type LucideIcon,
  OctagonX,
  TriangleAlert,
  Unplug,
} from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import type { Refusal } from "../../../engine/core/halt.ts";
import type { Tone } from "../../../engine/ledger/folds/describe.ts";
import type { RunStatus } from "../../../engine/ledger/folds/run-view.ts";
import type { RunSummary } from "../../../engine/ledger/ledger.ts";
import { plainWords } from "../../shared/plain-words.ts";
import { CopyButton } from "./controls.tsx";
import { Revealed } from "./text.tsx";

// Every state has its own shape as well as its colour.
export const TONE_ICONS: Record<Tone, LucideIcon> = {
  busy: CircleDot,
  ok: CircleCheck,
  refused: Ban,
  failed: CircleX,
  waiting: CirclePause,
  neutral: CircleDashed,
};

const STATUS_LOOKS: Record<RunStatus, { tone: Tone; icon: LucideIcon }> = {
  running: { tone: "busy", icon: CircleDot },
  waiting: { tone: "waiting", icon: CirclePause },
  draft: { tone: "ok", icon: CircleCheck },
  blocked: { tone: "failed", icon: CircleX },
  killed: { tone: "failed", icon: OctagonX },
  interrupted: { tone: "refused", icon: Unplug },
};

/** A draft on the way to which a call went wrong must not look like a clean one. */
export function lookOfStatus(
  status: RunStatus,
  troubled: boolean,
  end?: Partial<Pick<RunSummary, "code" | "continued_by" | "draft_rejected">>,
): { tone: Tone; icon: LucideIcon } {
  if (status === "draft" && end?.draft_rejected) return { tone: "refused", icon: Ban };
  if (end?.code === "G6_E_PARKED") return { ...STATUS_LOOKS.waiting, ...(end.continued_by && { tone: "neutral" }) };
  return status === "draft" && troubled ? { tone: "refused", icon: TriangleAlert } : STATUS_LOOKS[status];
}

export function Mark({ tone, icon: Icon = TONE_ICONS[tone] }: { tone: Tone; icon?: LucideIcon }): ReactElement {
  return <Icon className={`toned tone-${tone}`} />;
}

export function Pill({
  tone,
  icon: Icon,
  children,
}: {
  tone: Tone;
  icon?: LucideIcon;
  children: ReactNode;
}): ReactElement {
  return (
    <span className={`pill tone-${tone}`}>
      {Icon && <Icon />}
      {children}
    </span>
  );
}

export function Notice({ tone, children }: { tone: Tone; children: ReactNode }): ReactElement {
  const icon =
    tone === "ok" || tone === "failed"
      ? TONE_ICONS[tone]
      : tone === "waiting" || tone === "refused"
        ? TriangleAlert
        : Info;
  return (
    <div className={`notice tone-${tone}`}>
      <Mark tone={tone} icon={icon} />
      <div className="grow">{children}</div>
    </div>
  );
}

export function ErrorCode({ code }: { code: string }): ReactElement {
  return (
    <span className="row">
      <span className="error-code">{code}</span>
      <CopyButton text={code} what="the code" />
    </span>
  );
}

/** Plain words first, then what to do, then the code. */
export function Explained({ why, tone = "failed" }: { why: Refusal; tone?: Tone }): ReactElement {
  return (
    <Notice tone={tone}>
      <p className="prose">
        <Revealed text={plainWords(why.message)} />
      </p>
      <p className="muted">{why.suggested_action}</p>
      <ErrorCode code={why.code} />
    </Notice>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}): ReactElement {
  return (
    <div className="empty">
      <Icon />
      <strong>{title}</strong>
      {children}
    </div>
  );
}
