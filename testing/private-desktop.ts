import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "@playwright/test";
import { startProgram } from "./processes.ts";
import { tempDir } from "./temp-dir.ts";

/** It lists no services, so the bus starts none of the machine's. */
const busConfig = (socket: string): string => `<busconfig>
  <type>session</type><listen>unix:path=${socket}</listen>
  <policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
</busconfig>`;

/** A screen, a bus and a home of a test's own, so that its keys and secrets never reach the person who runs it. */
export async function privateDesktop() {
  const home = tempDir();
  const env: Record<string, string> = {
    HOME: home,
    XDG_RUNTIME_DIR: home,
    XDG_DATA_HOME: join(home, "data"),
    XDG_CURRENT_DESKTOP: "GNOME",
    XDG_SESSION_TYPE: "x11",
    WAYLAND_DISPLAY: "",
    GNOME_KEYRING_CONTROL: "",
    NO_AT_BRIDGE: "1",
  };
  const stops: (() => Promise<unknown>)[] = [];
  const start = (command: string, ...args: string[]) => {
    const { child, soFar, exited } = startProgram(command, args, env);
    const stop = (): Promise<unknown> => Promise.all([child.kill(), exited]);
    stops.unshift(stop);
    const firstLine = async (): Promise<string> => {
      await expect.poll(() => soFar, { intervals: [20] }).toMatchObject({ stdout: expect.stringContaining("\n") });
      return soFar.stdout.trim();
    };
    return { child, stop, firstLine };
  };
  const run = async (command: string, ...args: string[]): Promise<string> =>
    (await promisify(execFile)(command, args, { env: { ...process.env, ...env }, timeout: 20_000 })).stdout.trim();

  const config = join(tempDir({ "bus.conf": busConfig(join(home, "bus")) }), "bus.conf");
  const bus = start("dbus-daemon", "--nofork", "--print-address", `--config-file=${config}`);
  const screen = start("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1400x900x24");
  env.DBUS_SESSION_BUS_ADDRESS = await bus.firstLine();
  env.DISPLAY = `:${await screen.firstLine()}`;
  return {
    env,
    /** Presses keys as a keyboard does. With `title`, the window of that name gets the focus first. */
    async press(keys: string, title?: string): Promise<void> {
      const focus = title ? ["search", "--sync", "--onlyvisible", "--name", title, "windowfocus", "--sync"] : null;
      if (focus) await run("xdotool", ...focus);
      await run("xdotool", "key", ...keys.split(" "));
    },
    /** Opens the login keyring, and makes it the first time. Resolves with what logs out. */
    async logIn(): Promise<() => Promise<unknown>> {
      const keyring = start("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets");
      keyring.child.stdin.end("a password");
      const ask = ["--session", "--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets"];
      const alias = () => run("dbus-send", ...ask, "org.freedesktop.Secret.Service.ReadAlias", "string:default");
      await expect.poll(() => alias().catch(String), { intervals: [50] }).toContain("collection/login");
      return keyring.stop;
    },
    async close(): Promise<void> {
      for (const stop of stops) await stop();
    },
  };
}
