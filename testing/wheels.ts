import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { devNull } from "node:os";
import { join } from "node:path";
import { STARTER_PACKAGES } from "../engine/python-env/change.ts";
import { findPython } from "../engine/sandbox/find-python.ts";
import { tempDir } from "./temp-dir.ts";

const BUILD = `
import sys, zipfile
for name, version, *needs in (spec.split() for spec in sys.argv[1:]):
    info = f"{name}-{version}.dist-info/"
    with zipfile.ZipFile(f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", f"VERSION = '{version}'")
        requires = "".join(f"Requires-Dist: {need}\\n" for need in needs)
        wheel.writestr(info + "METADATA", f"Metadata-Version: 2.1\\nName: {name}\\nVersion: {version}\\n{requires}")
        wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(info + "RECORD", "".join(f"{each},,\\n" for each in [*wheel.namelist(), info + "RECORD"]))
`;

/** pip's variables for a folder of tiny wheels: stand-ins for the starter packages, `leaf`, and `stem`, which needs it. */
export async function localWheels(): Promise<Record<string, string>> {
  const cwd = tempDir();
  const specs = [...STARTER_PACKAGES.map((name) => `${name} 0.1`), "leaf 1.0", "leaf 2.0", "stem 3.0 leaf"];
  execFileSync((await findPython()).executable, ["-c", BUILD, ...specs], { cwd });
  writeFileSync(join(cwd, "source_only-1.0.tar.gz"), "");
  const noOtherIndex = { PIP_CONFIG_FILE: devNull, PIP_EXTRA_INDEX_URL: "", PIP_NO_INDEX: "1" };
  return { ...noOtherIndex, PIP_FIND_LINKS: cwd, PIP_RETRIES: "0" };
}

export interface Index {
  env: Record<string, string>;
  /** How many requests are waiting. One ends only when its pip dies. */
  waiting(): number;
  close(): void;
}

/** A package index on loopback that gives every request this status, or with none never answers. */
export async function startIndex(status?: number): Promise<Index> {
  let waiting = 0;
  const server = createServer((_request, response) => {
    waiting++;
    response.on("close", () => waiting--);
    if (status) response.writeHead(status).end();
  });
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  const PIP_INDEX_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}/simple`;
  return {
    env: { PIP_NO_INDEX: "0", PIP_INDEX_URL, PIP_DEFAULT_TIMEOUT: "600", no_proxy: "127.0.0.1" },
    waiting: () => waiting,
    close: () => server.close().closeAllConnections(),
  };
}
