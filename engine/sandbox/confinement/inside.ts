/**
 * What bash runs inside the confinement, before the command. All is given by the environment, and so neither quoted
 * into a line nor shown in a list of processes.
 * - The library sends private addresses round its proxy, where nothing can be reached.
 * - Loopback is the confinement's own. Each relay carries one of its ports to the proxy, which asks the gate.
 */
export const INSIDE = `
export NO_PROXY=localhost,127.0.0.1,::1 no_proxy=localhost,127.0.0.1,::1
[ -z "$HOLDPOINT_RELAYS" ] || (
  IFS=/@: read -r _ _ _ user password _ proxy <<<"$HTTP_PROXY"
  login=$(printf %b "\${user//%/\\\\x}"):$password
  for relay in $HOLDPOINT_RELAYS; do
    IFS=: read -r _ port <<<"$relay"
    socat "TCP4-LISTEN:$port,bind=127.0.0.1,fork,reuseaddr,backlog=4096" \\
      "PROXY:127.0.0.1:$relay,proxyport=$proxy,proxyauth=$login" &
    while kill -0 $! && ! grep -q "$(printf ':%04X 00000000:0000 0A' "$port")" /proc/net/tcp; do sleep 0.005; done
  done
) </dev/null >/dev/null 2>&1
cd "$HOLDPOINT_FOLDER" && export PATH="$HOLDPOINT_PATH" && set -- "$HOLDPOINT_COMMAND" &&
unset HOLDPOINT_FOLDER HOLDPOINT_PATH HOLDPOINT_COMMAND HOLDPOINT_RELAYS OLDPWD && exec "$BASH" -c "$1"`;

/** Those of these hosts that are a port of this machine. Only Linux gives a confinement a loopback of its own. */
export function relaysFor(hosts: readonly string[]): string {
  const local = hosts.filter((host) => /^(localhost|127\.0\.0\.1):[1-9]\d*$/i.test(host));
  return process.platform === "linux" ? [...new Set(local)].join(" ") : "";
}
