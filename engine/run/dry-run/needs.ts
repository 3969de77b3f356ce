import { existsSync } from "node:fs";
import { isConfined } from "../../plan/leaves.ts";
import type { Preparation } from "../preparation.ts";
import type { Finding } from "./types.ts";

/** What a plan `needs`, and would not get even after a yes. */
export function needsFindings({ frozen, leaves, files }: Preparation): Finding[] {
  const needs = Object.values(frozen.extras).flatMap((extras) => extras.needs ?? []);
  const unset = new Set(needs.flatMap(({ variables = [] }) => variables).filter((name) => !process.env[name]));
  const absent = (files?.toRead ?? []).filter((path) => !existsSync(path));
  const offline =
    needs.some(({ hosts }) => hosts?.length) &&
    !leaves.some(({ agent }) => isConfined(agent) && agent.permissions.network);
  return [
    unset.size > 0 && {
      message: `The plan needs ${[...unset].join(", ")}, which Holdpoint's environment does not have.`,
      suggested_action: "Start Holdpoint from a terminal in which each is set.",
    },
    absent.length > 0 && {
      message: `The plan needs to read ${absent.join(", ")}, and nothing is there.`,
      suggested_action: "Paths start at the plan's folder.",
    },
    offline && {
      message: "The plan needs hosts, and none of its programs may use the network.",
      suggested_action: "Give the agent that runs them the permission network.",
    },
  ].flatMap((words) => (words ? { ...words, severity: "warns", code: "G6_E_PLAN_NEEDS", node_id: null } : []));
}
