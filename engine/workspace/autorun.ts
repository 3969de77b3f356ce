import { posix } from "node:path";
import { LONGEST_PATH } from "./paths.ts";

const list = (...lines: string[]): string[] => lines.join(" ").split(" ");

/** How the path of such a file ends. A folder is here when putting another in its place would bring such files. */
const ENDINGS = [
  // Git, and the managers of its hooks.
  ...list(".gitconfig etc/gitconfig .config/git .config/git/config .pre-commit-config.yaml .pre-commit-config.yml"),
  // Shells.
  ...list(
    ".profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .zshenv .zprofile .zshrc .zlogin .zlogout",
    ".kshrc .cshrc .tcshrc .login .xprofile .xinitrc .xsession .pam_environment .envrc .direnvrc .ssh/rc profile.ps1",
    "etc/profile etc/environment etc/bashrc etc/bash.bashrc etc/zshenv etc/zprofile etc/zshrc etc/zlogin",
  ),
  // Editors.
  ...list(
    ".vscode .vscode/tasks.json .vscode/settings.json .vscode/launch.json .vscode/mcp.json",
    ".devcontainer devcontainer.json .devcontainer.json .vimrc .exrc .nvim.lua .emacs .dir-locals.el",
  ),
  ...["code", "code - insiders", "vscodium", "cursor", "windsurf"].flatMap((editor) =>
    list("settings tasks mcp").map((name) => `${editor}/user/${name}.json`),
  ),
  // Agents.
  ...list(
    ".claude .claude.json .mcp.json claude_desktop_config.json managed-settings.json managed-mcp.json mcp_config.json",
    "cline_mcp_settings.json .roo/mcp.json .windsurf/hooks.json .aider.conf.yml opencode.json opencode.jsonc",
  ),
  // Schedulers.
  ...list("etc/crontab etc/anacrontab etc/rc.local"),
].map((ending) => `/${ending}`);

/** Folders in which everything counts. */
const FOLDERS = [
  ...list(
    ".husky .githooks .lefthook .lefthook-local",
    ".bashrc.d .zshrc.d .config/fish .config/direnv .config/environment.d etc/profile.d etc/zsh etc/fish",
    ".idea .zed .config/zed .config/nvim .cursor .codex .gemini .claude/hooks .claude/plugins .claude/agents",
    ".config/autostart etc/xdg/autostart library/launchagents library/launchdaemons",
    ".config/systemd .local/share/systemd etc/systemd etc/init.d var/spool/cron var/at/tabs",
    "etc/cron.d etc/cron.hourly etc/cron.daily etc/cron.weekly etc/cron.monthly",
  ),
  "start menu/programs/startup",
].map((folder) => `/${folder}/`);

const NAME_PATTERNS = [
  /\/\.claude\/settings[^/]*\.json$/,
  /\/\.?lefthook(-local)?\.(ya?ml|toml|jsonc?)$/,
  /\/microsoft\.[a-z]+_profile\.ps1$/,
  /\.code-workspace$/,
];

/** Agents keep checkouts of a project among their settings. What is in one is judged as in any other project. */
const CHECKOUT = /\/\.(cursor|codex|gemini)\/worktrees\//g;

/** `commondir` tells git where else to find its config and hooks. */
const GIT_CONTROLS = new Set(list("hooks config config.worktree commondir"));

function controlsGit(parts: string[]): boolean {
  if (parts.at(-1) === ".git") return true;
  let nested = false;
  return parts.some((part, index) => {
    // A bare repository is called NAME.git.
    const inGitFolder = parts[index - 1]?.endsWith(".git") ?? false;
    // Submodules and worktrees have git folders of their own, at any depth below these two.
    nested ||= inGitFolder && (part === "modules" || part === "worktrees");
    return (inGitFolder || nested) && GIT_CONTROLS.has(part);
  });
}

/** Whether other programs run or obey this file without being asked, so that to write it is to run code later. */
export function runsUnasked(absolutePath: string): boolean {
  if (absolutePath.length > LONGEST_PATH) return true;
  const parts = posix.normalize(absolutePath.toLowerCase().replaceAll("\\", "/")).split("/").filter(Boolean);
  const path = `/${parts.join("/")}`.replace(CHECKOUT, "/");
  const asFolder = `${path}/`;
  return (
    controlsGit(parts) ||
    ENDINGS.some((ending) => path.endsWith(ending)) ||
    FOLDERS.some((folder) => asFolder.includes(folder)) ||
    NAME_PATTERNS.some((pattern) => pattern.test(path))
  );
}
