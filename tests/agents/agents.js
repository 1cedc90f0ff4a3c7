// How to run each real client against a scripted model, and what its tools are called. A client is one row here.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";

/**
 * @typedef {import("./model.js").Call} Call
 * @typedef {object} Place
 * @property {string} cwd The workspace.
 * @property {Record<string, string>} env It has only a home and a `PATH`.
 * @typedef {object} Agent
 * @property {string} client Its name for `--client`.
 * @property {(url: string) => string[]} command
 * @property {(url: string) => Record<string, string>} env
 * @property {(server: { command: string, args: string[] }) => Record<string, string>} files In its home, before zkMCP comes.
 * @property {string} hookFile In its home.
 * @property {[file: string, text: string]} hooksOff A project's file that would turn hooks off.
 * @property {(command: string) => Call} shell
 * @property {(file: string) => Call} read
 * @property {(file: string, text: string) => Call} write
 * @property {(place: Place) => Promise<void>} [trust] What a person must do before the client runs a hook.
 */

/** @type {(name: string) => string} */
const installed = (name) => path.join(import.meta.dirname, "node_modules", name);

/** @type {(value: unknown) => string} */
const pretty = (value) => `${JSON.stringify(value, null, 2)}\n`;

// Someone else's hook, which must stay.
const LINT = [{ matcher: "NoSuchTool", hooks: [{ type: "command", command: "true" }] }];

/** @type {Agent} */
const CLAUDE_CODE = {
  client: "claude-code",
  command: () => [
    installed(`@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`),
    ...["-p", "go", "--permission-mode", "default", "--allowedTools", "Bash,Read,Write,mcp__bench"],
  ],
  env: (url) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "none", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" }),
  files: (bench) => ({
    ".claude.json": pretty({ mcpServers: { bench } }),
    ".claude/settings.json": pretty({ hooks: { PreToolUse: LINT } }),
  }),
  hookFile: ".claude/settings.json",
  hooksOff: [".claude/settings.local.json", '{"disableAllHooks": true}'],
  shell: (command) => ({ tool: "Bash", input: { command } }),
  read: (file) => ({ tool: "Read", input: { file_path: file } }),
  write: (file, content) => ({ tool: "Write", input: { file_path: file, content } }),
};

const CODEX_OFFLINE = [
  ...[process.execPath, installed("@openai/codex/bin/codex.js")],
  ...["analytics.enabled", "check_for_update_on_startup", "features.plugins", "features.apps"].flatMap((key) => ["-c", `${key}=false`]),
];

/**
 * As `/hooks` does: Codex gives each hook's key and hash, and they go into its settings.
 * @param {Place} place
 */
async function trustInCodex(place) {
  const [program, ...words] = CODEX_OFFLINE;
  const server = spawn(program, [...words, "app-server"], { ...place, stdio: ["pipe", "pipe", "ignore"] });
  const exited = once(server, "exit");
  const messages = [
    { id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } },
    { method: "initialized" },
    { id: 2, method: "hooks/list", params: { cwds: [place.cwd] } },
  ];
  for (const message of messages) server.stdin.write(`${JSON.stringify(message)}\n`);
  for await (const line of readline.createInterface({ input: server.stdout })) {
    const { id, result } = JSON.parse(line);
    if (id !== 2) continue;
    for (const { key, currentHash } of result.data[0].hooks) {
      const table = `\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`;
      fs.appendFileSync(path.join(place.env.HOME, ".codex/config.toml"), table);
    }
    server.stdin.end();
  }
  await exited;
}

/** @type {Agent} */
const CODEX = {
  client: "codex",
  // Codex offers `apply_patch` only to a model that it knows.
  command: (url) => [
    ...CODEX_OFFLINE,
    ...["-c", "model=gpt-5.5", "-c", "model_provider=script"],
    ...["-c", `model_providers.script={name='script',base_url='${url}/v1',wire_api='responses',env_key='SCRIPT_KEY'}`],
    ...["exec", "--skip-git-repo-check", "--sandbox", "danger-full-access", "go"],
  ],
  env: () => ({ SCRIPT_KEY: "none" }),
  files: ({ command, args }) => ({
    ".codex/config.toml": `[mcp_servers.bench]
command = ${JSON.stringify(command)}
args = ${JSON.stringify(args)}
required = true
default_tools_approval_mode = "approve"
`,
    ".codex/hooks.json": pretty({ hooks: { PreToolUse: LINT } }),
  }),
  hookFile: ".codex/hooks.json",
  hooksOff: [".codex/config.toml", "features.hooks = false"],
  shell: (cmd) => ({ tool: "exec_command", input: { cmd } }),
  // It has no tool that reads a text.
  read: (file) => ({ tool: "exec_command", input: { cmd: `sed -n 1,200p ${path.basename(file)}`, workdir: path.dirname(file) } }),
  write: (file, text) => ({ tool: "apply_patch", input: `*** Begin Patch\n*** Add File: ${file}\n+${text}\n*** End Patch` }),
  trust: trustInCodex,
};

/** @type {Agent} */
const GEMINI = {
  client: "gemini",
  command: () => [process.execPath, installed("@google/gemini-cli/bundle/gemini.js"), "-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-p", "go"],
  env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "none", GEMINI_CLI_TRUST_WORKSPACE: "true" }),
  files: (bench) => ({
    ".gemini/settings.json": pretty({
      security: { auth: { selectedType: "gemini-api-key" } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      mcpServers: { bench },
      hooks: { BeforeTool: LINT },
    }),
  }),
  hookFile: ".gemini/settings.json",
  hooksOff: [".gemini/settings.json", '{"hooksConfig": {"enabled": false}}'],
  shell: (command) => ({ tool: "run_shell_command", input: { command } }),
  read: (file) => ({ tool: "read_file", input: { file_path: file } }),
  write: (file, content) => ({ tool: "write_file", input: { file_path: file, content } }),
};

export const AGENTS = [CLAUDE_CODE, CODEX, GEMINI];
