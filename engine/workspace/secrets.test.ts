import { expect, test } from "vitest";
import { looksSecret, secretNamedBy } from "./secrets.ts";

const each = (...lines: string[]): string[] => lines.join(" ").split(" ");

test.each(
  each(
    ".env .env.local .envrc prod.env secrets.yaml credentials.json Passwords.csv my_api-key.txt server.pem id_rsa",
    "~/.ssh/anything ~/.ssh/a.py .ssh/node_modules/a/b C:\\Users\\a\\.AWS\\config /proc/1/environ /etc/shadow",
    "secrets/db.txt secrets.sh node_modules/../.env node_modules/.env .env.example.local .config/gcloud/a.db",
  ),
)("%s is a secret", (path) => expect(looksSecret(path)).toBe(true));

test.each(
  each(
    "src/tokens.ts auth/password.py secrets.go design-tokens.css tokens/colors.ts secrets/store.rs gcloud/client.go",
    ".env.example .env.sample .env.local.template .env.dist rotate-tokens.sh tokenizer.json secretary.md key env",
    ".venv/lib/site-packages/certifi/cacert.pem node_modules/js-tokens node_modules/.pnpm/a/.npmrc",
  ),
)("%s is no secret", (path) => expect(looksSecret(path)).toBe(false));

test.each([
  ...each(
    ".env .env* *.pem **/.env.local *.{ts,env} .en? .e* .* [.][d-f]nv *.p?m id_* *secret* cred*.json .ss?/* *.pem*",
    "*.ts,.env {a,{b,.env}} \\.env",
  ),
  "*.ts .env",
  "!*.ts .env",
  "{a,b}".repeat(30),
])("the filter %s names a secret", (glob) => expect(secretNamedBy(glob)).not.toBeNull());

test.each(["", ...each("* ** *.* *.ts **/*.json !*.env !*.{env,pem} *.{js,ts} *.[ch] src/** *token*.ts .env.example")])(
  "the filter %j names no secret",
  (glob) => expect(secretNamedBy(glob)).toBeNull(),
);
