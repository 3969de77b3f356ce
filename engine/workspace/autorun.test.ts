import { expect, test } from "vitest";
import { runsUnasked } from "./autorun.ts";

const each = (...lines: string[]): string[] => lines.join(" ").split(" ");

test.each([
  ...each(
    ".git .git/hooks .GIT/Hooks/pre-commit .git/config .git/modules/a/b/hooks/x .git/worktrees/a/config.worktree",
    "bare.git/hooks/update .gitconfig .config/git/config .husky/pre-push .githooks/x .pre-commit-config.yaml",
    "lefthook.yml .bashrc .zshenv .profile .config/fish/config.fish Microsoft.PowerShell_profile.ps1 .envrc",
    "../etc/profile.d/a.sh .vscode/tasks.json .idea/workspace.xml .mcp.json .claude/settings.local.json .claude.json",
    ".claude/hooks/a.py .claude/worktrees/a/.claude/settings.json .cursor/mcp.json .codex/config.toml .zed/tasks.json",
    ".devcontainer/devcontainer.json .config/autostart/a.desktop Library/LaunchAgents/a.plist ../etc/cron.d/a",
    ".config/systemd/user/a.service .codex/worktrees/../config.toml",
  ),
  "AppData\\Roaming\\Code\\User\\settings.json",
])("%s runs unasked", (path) => expect(runsUnasked(`/p/${path}`)).toBe(true));

test.each(
  each(
    "package.json Makefile .gitignore .github/workflows/ci.yml src/hooks/useX.ts CLAUDE.md src/config settings.json",
    ".claude/worktrees/a/src/hooks/useX.ts .codex/worktrees/a/main.ts .git/COMMIT_EDITMSG .git/refs/heads/config",
    ".vscode/extensions.json src/profile src/cron/job.ts",
  ),
)("%s is an ordinary file", (path) => expect(runsUnasked(`/p/${path}`)).toBe(false));
