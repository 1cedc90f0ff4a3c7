// The packages of `packaging/build`, each installed from its file into an empty home, with no Rust and no registry.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { RECEIPT, Site, here, official } from "./site.js";

const DIST = process.env.ZKMCP_PACKAGES ?? here("../../target/dist");
const TOOLS = process.env.ZKMCP_PACKAGING_TOOLS ?? here("../../target/packaging/bin");

const packed = (pattern) => path.join(DIST, fs.readdirSync(DIST).find((name) => pattern.test(name)));
const WHEEL = packed(/\.whl$/);
const ARCHIVE = packed(/\.tar\.gz$/);
const LAUNCHER = packed(/^zkmcp-\d.*\.tgz$/);
const PLATFORM = packed(/^zkmcp-[a-z].*\.tgz$/);
const PYTHON = path.join(TOOLS, "python3");

class Home extends Site {
  constructor() {
    super();
    fs.mkdirSync(this.path("path"));
    fs.mkdirSync(this.path("repo"));
    for (const name of ["sh", "node", "npm", "npx", "tar", "gzip"]) {
      const found = execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim();
      fs.symlinkSync(found, this.path(`path/${name}`));
    }
    this.env = { HOME: this.root, PATH: this.path("path"), ZKMCP_DIR: this.path("zkmcp"), ZKMCP_LOG: "warn" };
  }

  attempt([command, ...args], input) {
    return spawnSync(command, args, { cwd: this.path("repo"), env: this.env, encoding: "utf8", input });
  }

  ok(words, input) {
    const { status, stdout, stderr, error } = this.attempt(words, input);
    assert.equal(status, 0, `${words.join(" ")}\n${error ?? stdout + stderr}`);
    return stdout;
  }

  unpackArchive() {
    fs.mkdirSync(this.path(".local"), { recursive: true });
    this.ok(["tar", "-xzf", ARCHIVE, "--strip-components", "1", "-C", this.path(".local")]);
  }
}

// Wraps a client's server and hooks its own tools, in strict mode.
function guard(home, zkmcp) {
  const [command, ...args] = [...official("server-filesystem"), home.path("repo")];
  home.write(".claude.json", JSON.stringify({ mcpServers: { files: { command, args } } }));
  home.ok([...zkmcp, "wrap-config", "--client", "claude-code", "--hook", "--yes"]);
  const rule = 'permit (principal, action == files::Action::"list_allowed_directories", resource);';
  fs.appendFileSync(home.path("zkmcp/policy.cedar"), `\n${rule}\n`);
  home.write("zkmcp/zkmcp.toml", home.read("zkmcp/zkmcp.toml").replaceAll('mode = "warn"', 'mode = "strict"'));
  home.ok([...zkmcp, "policy", "compile"]);
  home.ok([...zkmcp, "doctor"]);
}

// Uses the entries as the client would. It gives the allowed call's result.
async function work(home) {
  const hook = JSON.parse(home.read(".claude/settings.json")).hooks.PreToolUse[0].hooks[0].command;
  const read = (name) => {
    home.write(`repo/${name}`, "");
    const call = { tool_name: "Read", tool_use_id: name, tool_input: { file_path: home.path(`repo/${name}`) } };
    const event = { hook_event_name: "PreToolUse", session_id: "s", cwd: home.path("repo"), ...call };
    return home.attempt(["sh", "-c", hook], JSON.stringify(event));
  };
  assert.equal(read("notes.txt").status, 0);
  const refused = read(".env");
  assert.equal(refused.status, 2);
  assert.match(refused.stdout + refused.stderr, /AUTHORIZATION_DENIED/);

  const client = new Client({ name: "packages", version: "1" });
  const entry = JSON.parse(home.read(".claude.json")).mcpServers.files;
  await client.connect(new StdioClientTransport({ ...entry, env: home.env, cwd: home.path("repo") }));
  try {
    const denied = await client.callTool({ name: "write_file", arguments: { path: home.path("repo/new"), content: "" } });
    assert.match(JSON.stringify(denied), /AUTHORIZATION_DENIED/);
    assert.equal(fs.existsSync(home.path("repo/new")), false);
    const allowed = await client.callTool({ name: "list_allowed_directories", arguments: {} });
    assert.ok(allowed._meta[RECEIPT]);
    return JSON.stringify(allowed);
  } finally {
    await client.close();
  }
}

function assertVerifies(home, verify, result) {
  const report = home.ok([...verify, "--card", home.path("zkmcp/card.json"), "--json", "-"], result);
  assert.equal(JSON.parse(report).receipts, 1);
}

test("the wheel guards an agent once pip has installed it, and after pip has replaced it", async () => {
  const home = new Home();
  home.ok([PYTHON, "-m", "venv", home.path("venv")]);
  const install = [home.path("venv/bin/pip"), "install", "--no-index", "--force-reinstall", WHEEL];
  const zkmcp = home.path("venv/bin/zkmcp");
  home.ok(install);
  guard(home, [zkmcp]);
  home.ok(install);
  assertVerifies(home, [zkmcp, "verify"], await work(home));
  assert.equal(JSON.parse(home.read(".claude.json")).mcpServers.files.command, zkmcp);
});

test("the npm package guards an agent once npm has installed it, and gives the program's status", async () => {
  const home = new Home();
  home.ok(["npm", "install", "--global", "--offline", "--prefix", home.path("npm"), LAUNCHER, PLATFORM]);
  const zkmcp = home.path("npm/bin/zkmcp");
  guard(home, [zkmcp]);
  assertVerifies(home, [zkmcp, "verify"], await work(home));
  assert.equal(home.attempt([zkmcp, "policy", "no-such-command"]).status, 2);
});

test("the launcher says which package it lacks", () => {
  const home = new Home();
  home.ok(["npm", "install", "--global", "--offline", "--prefix", home.path("npm"), LAUNCHER]);
  const { status, stderr } = home.attempt([home.path("npm/bin/zkmcp"), "--version"]);
  assert.equal(status, 2);
  assert.match(stderr, /@zkmcp\/\w+-\w+, which has the program, is not installed/);
});

for (const [runner, cache, words] of [
  ["npx", ".npm", () => ["npx", "--yes", "--offline", "--package", LAUNCHER, "--package", PLATFORM, "zkmcp"]],
  ["uvx", "uv", (folder) => [path.join(TOOLS, "uvx"), "--offline", "--python", PYTHON, "--cache-dir", folder, "--from", WHEEL, "zkmcp"]],
]) {
  test(`what ${runner} has set up works without its cache, and zkmcp-verify takes its receipt`, async () => {
    const home = new Home();
    guard(home, words(home.path(cache)));
    fs.rmSync(home.path(cache), { recursive: true });
    const result = await work(home);
    home.unpackArchive();
    assertVerifies(home, [home.path(".local/bin/zkmcp-verify")], result);
  });
}

test("the checksums cover every file, and the archive has completions, man pages, licences and stripped programs", () => {
  const checked = execFileSync("shasum", ["--check", "SHA256SUMS"], { cwd: DIST, encoding: "utf8" });
  assert.equal(checked.match(/: OK$/gm).length, fs.readdirSync(DIST).length - 1);
  const home = new Home();
  home.unpackArchive();
  assert.match(home.read(".local/share/man/man1/zkmcp-wrap-config.1"), /^\.TH/m);
  assert.match(home.read(".local/share/doc/zkmcp/THIRD-PARTY-LICENSES"), /^==== ark-groth16 .*\n\n.*Apache License/m);
  for (const script of ["bash-completion/completions/zkmcp", "zsh/site-functions/_zkmcp", "fish/vendor_completions.d/zkmcp.fish"]) {
    assert.match(home.read(`.local/share/${script}`), /wrap-config/);
  }
  for (const name of ["zkmcp", "zkmcp-verify"]) {
    const program = home.path(`.local/bin/${name}`);
    assert.match(home.ok([program, "--version"]), new RegExp(`^${name} \\d`));
    assert.doesNotMatch(spawnSync("nm", [program], { encoding: "utf8", maxBuffer: 1 << 28 }).stdout, /zkmcp_receipt/);
    if (process.platform !== "linux") continue;
    const needed = execFileSync("readelf", ["--version-info", program], { encoding: "utf8" }).matchAll(/GLIBC_2\.(\d+)/g);
    const newest = Math.max(...[...needed].map(([, minor]) => Number(minor)));
    assert.ok(newest > 0 && newest <= 17, `${name} needs glibc 2.${newest}`);
  }
});
