const OF_A_PATH: Record<string, (path: string) => string> = {
  ENOENT: (path) => `${path} does not exist`,
  ENOTDIR: (path) => `a part of ${path} is not a folder`,
  EISDIR: (path) => `${path} is a folder, not a file`,
  EEXIST: (path) => `${path} is there already`,
  EACCES: (path) => `you have no permission to use ${path}`,
  EPERM: (path) => `you have no permission to use ${path}`,
  EROFS: (path) => `${path} is on a disk that cannot be written`,
  ENOSPC: (path) => `the disk has no room for ${path}`,
  EBUSY: (path) => `another program is using ${path}`,
  ENAMETOOLONG: (path) => `the name of ${path} is too long`,
};
const OF_A_HOST: Record<string, string> = {
  ECONNREFUSED: "nothing is listening at",
  ENOTFOUND: "there is no host named",
  EAI_AGAIN: "no name server answered for",
  ETIMEDOUT: "no answer came from",
};

/** Node's own errors, as in `ENOENT: no such file or directory, open '/a'`, in words. The rest of the text stays. */
export function plainWords(message: string): string {
  const plain = message
    .replace(
      /\b(E[A-Z]{4,11}): [a-z -]{1,40}, \w{1,20}(?: '([^\n]{0,4096}?)'(?: -> '([^\n]{0,4096}?)')?(?!\w))?/g,
      (all, code, from, to) => OF_A_PATH[code]?.(to ?? from ?? "the file") ?? all,
    )
    .replace(/\bspawn ([^\n]{1,500}?) (ENOENT|EACCES)\b/g, (_all, program, code) =>
      code === "ENOENT"
        ? `the program ${program}, or its working folder, was not found`
        : `you have no permission to run ${program}`,
    )
    .replace(/\b(?:connect|getaddrinfo) (E[A-Z_]+) (?=\S)/g, (all, code) =>
      OF_A_HOST[code] ? `${OF_A_HOST[code]} ` : all,
    );
  return plain[0] === message[0] ? plain : plain.charAt(0).toUpperCase() + plain.slice(1);
}
