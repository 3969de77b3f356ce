const SECRET_WORD =
  /token|secret|passw|passphrase|credential|bearer|cookie|authorization|signature|api_?key|(^|_)(keys?|pass|pwd|pw|pat|auth|sig|pin|dsn|session|webhook|private)(_|$)|[a-z]key$/;
/** `TOKEN_FILE` says where a secret is, and `MAX_TOKENS` is a count. */
const ABOUT_A_SECRET = /_(file|path|dir|type|mode|method|limit)$|(^|_)max_/;
const KNOWN_FORM =
  /\b(sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|xapp|hf|ntn|npm|sbp|tvly|secret)[-_][\w-]{8}|\b(AKIA|AIza|eyJ)[\w-]{12}|PRIVATE KEY|\b(Bearer|Basic) \S/;
const USER_IN_ADDRESS = /:\/\/[^/\s]*@|^[^\s:/@]+:[^\s/@]+@/;
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;

export function isSecretName(name: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/\W/g, "_")
    .toLowerCase();
  return SECRET_WORD.test(words) && !ABOUT_A_SECRET.test(words);
}

/** Names are made of words. A long run that mixes letters and digits, or keeps changing case, is not one. */
function looksRandom(run: string): boolean {
  const changes = run.match(/[a-z][A-Z]/g)?.length ?? 0;
  return (/\d/.test(run) && /[a-z]/i.test(run)) || changes > run.length / 5 || run.length >= 32;
}

/** Whether text holds what looks like a key or a password, alone, after its name, or in an address. It errs towards yes. */
export function holdsSecret(text: string): boolean {
  const names = [...text.matchAll(/([\w-]{1,64})["']?\s?[=:]\s?[^\s/]/g)].map(([, name = ""]) => name);
  return (
    [KNOWN_FORM, USER_IN_ADDRESS, UUID].some((form) => form.test(text)) ||
    names.some(isSecretName) ||
    (text.match(/[A-Za-z\d]{16,}/g) ?? []).some(looksRandom)
  );
}

/** Also finds the value of an option such as `--token`, which may look like any word. */
export function holdSecret(args: readonly string[]): boolean {
  const words = args.flatMap((arg) => arg.split(/\s+/));
  const followsOption = (word: string, index: number): boolean => {
    const before = words[index - 1] ?? "";
    return /^-[\w-]+$/.test(before) && isSecretName(before) && !word.startsWith("--");
  };
  return args.some(holdsSecret) || words.some(followsOption);
}
