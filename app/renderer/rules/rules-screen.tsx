import "./rules.css";
import { ListChecks, Plus } from "lucide-react";
import type { ReactElement } from "react";
import { plural } from "../../../engine/core/plural.ts";
import type { RulesState } from "../../shared/rules.ts";
import { SteadyButton } from "../approvals/steady-button.tsx";
import { call, useQuery } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { Scroller } from "../kit/layout.tsx";
import { Empty, Explained, Notice } from "../kit/marks.tsx";
import { Revealed, Section } from "../kit/text.tsx";
import { useNow } from "../kit/time.ts";
import { UnreadableSettings } from "../settings/unreadable.tsx";
import { show } from "../shell/app-store.ts";
import { editRule, useEditing } from "./editing.ts";
import { RuleEditor } from "./rule-editor.tsx";
import { RuleList } from "./rule-list.tsx";
import { TryCall } from "./try-call.tsx";

function AcceptedPlans({ paths, onChange }: { paths: string[]; onChange(): void }): ReactElement | null {
  if (paths.length === 0) return null;
  return (
    <Section title="Plans whose own rules you accepted">
      <p className="muted small">
        Their pass rules stay in force until they change. Forget one, and its next run asks you again.
      </p>
      <ul className="rule-list" aria-label="Plans whose own rules you accepted">
        {paths.map((path) => (
          <li key={path} className="row">
            <span className="grow prose">
              <Revealed text={path} />
            </span>
            <SteadyButton onClick={() => call("forgetPlanRules", { path }).then(onChange)}>Forget</SteadyButton>
          </li>
        ))}
      </ul>
    </Section>
  );
}

function Saved({ state, onChange }: { state: RulesState; onChange(): void }): ReactElement {
  const { rules, accepted_plans, outside_rules } = state;
  return (
    <div className="page stack loose">
      <div className="row top">
        <div className="grow">
          <h1>Rules</h1>
          <p className="muted">
            For every agent, whichever way it comes in. The strictest wins: refuse, then hold, then pass.
          </p>
        </div>
        <Button id="add-rule" look="primary" icon={Plus} onClick={() => editRule(null)}>
          Add a rule
        </Button>
      </div>
      {rules.length > 0 ? (
        <RuleList rules={rules} />
      ) : (
        <Empty icon={ListChecks} title="No rules yet">
          <p>
            Reading passes, and you are asked before anything is paid, sent, deleted or overwritten. To be asked less,
            choose “Always allow…” on a card, or add a rule here.
          </p>
        </Empty>
      )}
      <AcceptedPlans paths={accepted_plans} onChange={onChange} />
      {outside_rules > 0 && (
        <Notice tone="neutral">
          The hook and the proxy also follow {plural(outside_rules, "older rule")}, under “Outside agents” in{" "}
          <button type="button" className="link" onClick={() => show("settings")}>
            the settings
          </button>
          .
        </Notice>
      )}
      <p className="muted small">
        No rule passes a call that names Holdpoint's data folder, a secret, or a file that other programs run unasked.
      </p>
    </div>
  );
}

export default function RulesScreen(): ReactElement | null {
  // Read every second: runs use up limits, time gives them back, and any program may change the file.
  const { value: state, failure, refresh } = useQuery("readRules", undefined, useNow());
  const editing = useEditing((store) => store.editing);
  if (failure?.problems) return <UnreadableSettings problems={failure.problems} onRetry={refresh} />;
  if (failure) return <Explained why={failure} />;
  if (!state) return null;
  const version = state.rules.map(({ digest, use }) => `${digest} ${use?.spent}`).join();
  if (editing) return <RuleEditor editing={editing} version={version} onSaved={refresh} />;
  return (
    <div className="beside">
      <Scroller label="Saved rules">
        <Saved state={state} onChange={refresh} />
      </Scroller>
      <Scroller label="Try a call">
        <div className="padded">
          <TryCall change={null} version={version} />
        </div>
      </Scroller>
    </div>
  );
}
