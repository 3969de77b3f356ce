import { statSync } from "node:fs";
import { compileRules, type RuleSet } from "../policy/gate/rules.ts";
import type { Settings } from "./schema.ts";
import { requireSettings, settingsPath } from "./store.ts";

export function ruleSetOf({ rules, outside }: Pick<Settings, "rules" | "outside">): RuleSet {
  return { rules: compileRules(rules), outside: outside.rules };
}

/** The settings as they stand. They are parsed again only when the file has changed, since every call reads them. */
export class CurrentSettings {
  readonly home: string;
  #known: { stamp: string; settings: Settings; rules: RuleSet } | null = null;

  constructor(home: string) {
    this.home = home;
  }

  /** Throws when the file cannot be read, so that a bad rule is never ignored. */
  read(): { settings: Settings; rules: RuleSet } {
    const stats = statSync(settingsPath(this.home), { throwIfNoEntry: false, bigint: true });
    const stamp = `${stats?.ino} ${stats?.ctimeNs} ${stats?.size}`;
    if (this.#known?.stamp !== stamp) {
      const settings = requireSettings(this.home);
      this.#known = { stamp, settings, rules: ruleSetOf(settings) };
    }
    return this.#known;
  }
}
