import { configureMonacoYaml, type JSONSchema } from "monaco-yaml";
import YamlWorker from "monaco-yaml/yaml.worker?worker";
import { request } from "../bridge.ts";
import { monaco } from "./monaco.ts";

// Importing this gives the plan's editor completion and hovers, from the plan's JSON Schema.

/** monaco-yaml asks for its worker in the way that Monaco has since dropped, by name and with data to start from. */
function createWebWorker({ createData }: { createData: unknown }): unknown {
  const worker = new YamlWorker();
  // The worker wakes at its first message, and reads its data from the second.
  worker.postMessage(null);
  worker.postMessage(createData);
  return monaco.editor.createWebWorker({ worker });
}

const schema = await request("planSchema", undefined);
if (schema.ok)
  configureMonacoYaml({ ...monaco, editor: { ...monaco.editor, createWebWorker } } as never, {
    // The dry run's own problems are marked instead: they are the ones that a run would meet.
    validate: false,
    format: { enable: false },
    // The address is only a name, and is never fetched. With a relative one the schema is silently not found.
    schemas: [{ uri: "app://holdpoint/plan.schema.json", fileMatch: ["*"], schema: schema.value as JSONSchema }],
  });
