import { run, succeeds } from "./run.mjs";

/** Installs Debian packages as root. Anyone else gets the command, and the script ends. */
export function requirePackages(why, packages) {
  const hasApt = succeeds("apt-get", "--version");
  // Ubuntu 24.04 and Debian 13 renamed some libraries.
  const named = () =>
    packages.map((name) => (hasApt && succeeds("apt-cache", "show", `${name}t64`) ? `${name}t64` : name));
  if (process.getuid?.() !== 0 || !hasApt) {
    console.error(
      `${why} On Debian or Ubuntu, run:\n\n  sudo apt-get update && sudo apt-get install -y ${named().join(" ")}\n`,
    );
    process.exit(1);
  }
  console.error(`${why} Installing ${packages.join(", ")}.`);
  const options = { stdio: ["ignore", "ignore", 2], env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } };
  run("apt-get", ["update", "-qq"], options);
  run("apt-get", ["install", "-y", "-qq", "--no-install-recommends", ...named()], options);
}
