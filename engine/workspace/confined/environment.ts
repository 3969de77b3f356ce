/** Files of certificates, which a company's network may need. They are opened to the program too. */
const CERTIFICATES = /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|PIP_CERT|GIT_SSL_CAINFO)$/;
/** Say how text and time are shown, or which toolchain is meant. None holds a key. */
const HARMLESS = /^(LANG|LANGUAGE|LC_[A-Z]+|TZ|USER|LOGNAME|(PYENV|RBENV)_VERSION|JAVA_HOME|GOROOT|RUSTUP_TOOLCHAIN)$/;

const OURS = {
  TERM: "dumb",
  NO_COLOR: "1",
  PAGER: "cat",
  GIT_OPTIONAL_LOCKS: "0",
  MPLBACKEND: "Agg",
  PYTHONUNBUFFERED: "1",
  NODE_USE_ENV_PROXY: "1",
  npm_config_update_notifier: "false",
};

/** All of Holdpoint's environment that a confined program gets, with the variables that a person `allowed`. */
export function environmentFor(allowed: readonly string[]): { env: Record<string, string>; read: string[] } {
  const present = Object.entries(process.env).flatMap(([name, value]) => (value ? [[name, value] as const] : []));
  const certificates = present.filter(([name]) => CERTIFICATES.test(name));
  const others = present.filter(([name]) => HARMLESS.test(name) || allowed.includes(name));
  return {
    env: { LANG: "C.UTF-8", ...OURS, ...Object.fromEntries([...certificates, ...others]) },
    read: certificates.map(([, path]) => path),
  };
}
