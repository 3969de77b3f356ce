import { type Names, names, table } from "./options.ts";

/** Options that may stand before a subcommand and are known to take a value. */
export const LEADING_VALUED = table<Names>({
  git: names("-C -c --git-dir --work-tree --namespace --config-env --attr-source"),
  npm: names("-w -C --workspace --prefix --registry --loglevel --userconfig --cache"),
  "pnpm yarn bun": names("-C -F --dir --cwd --filter"),
  "uv poetry": names("-C -P --directory --project"),
  "kubectl helm oc": names("-n -s --namespace --context --kubeconfig --cluster --user --server"),
  "docker podman": names("-H -c -l --host --context --config --log-level"),
  gh: names("-R --repo"),
  aws: names("--profile --region --output --endpoint-url"),
  make: names("-C -f --directory --file"),
});

/** Options known to take no value. After any other, the next word may be its value or may be the subcommand. */
export const LEADING_FLAGS = names("--no-pager --paginate --bare --silent --quiet --verbose --yes --global --offline");

/** Programs with no subcommand, whose operands count wherever they stand. */
export const ANY_ORDER = names(
  "rm rmdir unlink shred mv cp ln cat tee touch chmod chown kill killall pkill make dd curl wget",
);

/** Programs for which `-name` is one option and not four. */
export const NO_CLUSTERS = names("find java go terraform tofu openssl ffmpeg gcc clang xcodebuild");

/** Other spellings of an option, each with the one that it is compared by. */
export const SPELLINGS = table<ReadonlyMap<string, string>>({
  "rm cp": table({ "-R --recursive": "-r", "--force": "-f" }),
  "chmod chown chgrp": table({ "--recursive": "-R" }),
  "git mv docker": table({ "--force": "-f" }),
  "npm pnpm": table({ "--global": "-g", "--force": "-f" }),
  sed: table({ "--in-place": "-i" }),
});

/** Programs whose first operand is a subcommand, so that a pass rule for the bare program would be too wide. */
export const WITH_SUBCOMMANDS =
  names(`git npm pnpm yarn bun deno cargo go uv poetry pip pip3 docker podman kubectl helm gh
  aws gcloud az terraform dotnet mvn gradle bundle rake composer brew apt apt-get systemctl conda swift mix just`);

/** Subcommands that only lead to another word, which says what is done. */
export const GROUPS = names(`run run-script exec x dlx task compose pip tool mod stash remote submodule worktree config
  container image volume network system`);
export const ALWAYS_GROUPED = names("gh aws gcloud az");

/** Programs that do one kind of job whatever their arguments, so that the bare name is a fair rule. */
export const SINGLE_PURPOSE = names(`make pytest tsc vitest jest mocha eslint prettier biome ruff mypy pyright black
  flake8 tox rspec ctest ninja mkdir touch ls cat echo grep head tail wc`);

export const INTERPRETER = /^(?:python|pypy|node|ruby|perl|php|lua|tsx|ts-node|Rscript)[\d.]*$/;
