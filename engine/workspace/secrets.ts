const words = (list: string): Set<string> => new Set(list.split(" "));

const FOLDERS = words(".ssh .aws .azure .gnupg .kube .docker .password-store gcloud keychains keyrings");
const FILES = words(
  "id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk .netrc _netrc .pgpass .git-credentials .npmrc .pypirc .htpasswd",
);
const ENDING = /\.(pem|key|p12|pfx|jks|keystore|ppk|kdbx|keychain|keychain-db|env)$/;
const WORDS =
  / (secrets?|credentials?|tokens?|passwords?|passwd|apikeys?|privatekey|(api|private|access|secret) key|microsoft protect|etc g?shadow) /;

/** Whether a path's name suggests keys or passwords. It judges the name alone. */
export function looksSecret(path: string): boolean {
  const lower = path.toLowerCase();
  const parts = lower.split(/[\\/]+/).filter(Boolean);
  const name = parts.at(-1) ?? "";
  return (
    parts.some((part) => FOLDERS.has(part)) ||
    FILES.has(name) ||
    name.startsWith(".env.") ||
    ENDING.test(name) ||
    WORDS.test(` ${lower.replace(/[^a-z0-9]+/g, " ")} `)
  );
}
