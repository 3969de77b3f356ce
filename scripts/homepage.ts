/** A git remote as a web address, without any user name or token. Null for a folder. */
function pageOf(remote: string): string | null {
  const url = URL.parse(remote.trim().replace(/^([\w.-]+@[\w.-]+):\/?/, "ssh://$1/"));
  if (!url?.hostname || !/^(https?|ssh|git):$/.test(url.protocol)) return null;
  const origin = url.protocol.startsWith("http") ? url.origin : `https://${url.hostname}`;
  return origin + url.pathname.replace(/(\.git)?\/*$/, "");
}

/** The project's page, as the build's environment or the git remote gives it. */
export function homepage(env: NodeJS.ProcessEnv, remote: string): string | null {
  const { HOLDPOINT_HOMEPAGE: named, GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repository } = env;
  if (!named) return pageOf(server && repository ? `${server}/${repository}` : remote);
  const url = URL.parse(named);
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error("HOLDPOINT_HOMEPAGE must be an http or https address.");
  return url.href;
}
