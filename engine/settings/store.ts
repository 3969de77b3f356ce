import { lstatSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { editJson } from "../core/document/edit-json.ts";
import { loadDocument, MAX_DOCUMENT_BYTES, parseDocument } from "../core/document/index.ts";
import type { Parsed } from "../core/document/problem.ts";
import { readText } from "../core/document/text.ts";
import { writeAtomically } from "../core/document/write.ts";
import { BadInput } from "../core/halt.ts";
import { Settings } from "./schema.ts";

export const settingsPath = (home: string): string => join(home, "settings.json");

/** The defaults only where there is no file: a broken one may have held tighter ceilings. */
export function readSettings(home: string): Parsed<Settings> {
  const file = settingsPath(home);
  return lstatSync(file, { throwIfNoEntry: false })
    ? loadDocument(file, Settings)
    : { ok: true, value: Settings.parse({}) };
}

export function requireSettings(home: string): Settings {
  const read = readSettings(home);
  if (!read.ok) throw new BadInput(read.problems, "Mend the settings file. Nothing runs until it can be read.");
  return read.value;
}

/** Refuses to write over a file that cannot be read, since what it holds would be lost. */
export function saveSettings(home: string, settings: unknown): Settings {
  requireSettings(home);
  const parsed = parseDocument(settingsPath(home), JSON.stringify(settings, null, 2), Settings);
  if (!parsed.ok) throw new BadInput(parsed.problems.map((problem) => ({ ...problem, line: null, column: null })));
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const old = readText(settingsPath(home), MAX_DOCUMENT_BYTES);
  writeAtomically(settingsPath(home), editJson(old.ok ? old.value.text : "", parsed.value.data), 0o600);
  return parsed.value.data;
}

/** Changes some keys of the settings as they stand on disk. */
export function updateSettings(home: string, change: (settings: Settings) => Partial<Settings>): Settings {
  const settings = requireSettings(home);
  return saveSettings(home, { ...settings, ...change(settings) });
}
