// A zkMCP directory of a test's own, and commands run on it. The binary is the one that `cargo test` builds.
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";

export const here = (name) => path.join(import.meta.dirname, name);
export const ZKMCP = process.env.ZKMCP_BINARY ?? here("../../target/debug/zkmcp");
export const RECEIPT = "io.zkmcp/authorization-receipt";
export const ERROR = "io.zkmcp/authorization-error";

export const official = (name) => [process.execPath, here(`node_modules/@modelcontextprotocol/${name}/dist/index.js`)];

export const fixture = (transport, eras) => [process.execPath, here("fixture.js"), transport, eras];

const running = new Set();

// Starts a command, and waits for a line of its output that matches. Returns the pattern's first group.
export function start([command, ...args], options, pattern = /listening on (http[^\s"]+)/) {
  const child = spawn(command, args, options);
  running.add(child);
  const lines = [];
  const exited = new Promise((resolve) => child.on("close", resolve));
  return new Promise((resolve, reject) => {
    for (const input of [child.stdout, child.stderr]) {
      readline.createInterface({ input }).on("line", (line) => {
        lines.push(line);
        if (pattern.test(line)) resolve({ found: line.match(pattern)[1], lines, exited, child });
      });
    }
    exited.then(() => reject(new Error(`${command} ended:\n${lines.join("\n")}`)));
  });
}

export async function stopAll() {
  const live = [...running].filter((child) => child.exitCode === null && child.signalCode === null);
  await Promise.all(live.map((child) => new Promise((resolve) => child.on("exit", resolve).kill())));
}

export class Site {
  constructor() {
    this.root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "zkmcp-")));
    this.env = { ...process.env, ZKMCP_DIR: this.path("zkmcp"), ZKMCP_LOG: "warn" };
    process.on("exit", () => fs.rmSync(this.root, { recursive: true }));
  }

  path(name) {
    return path.join(this.root, name);
  }

  read(name) {
    return fs.readFileSync(this.path(name), "utf8");
  }

  write(name, text) {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), text);
  }

  run(args, input) {
    return execFileSync(ZKMCP, args, { cwd: this.root, env: this.env, encoding: "utf8", input, maxBuffer: 1 << 28 });
  }

  compile(facts, policy) {
    this.write("zkmcp/facts.toml", facts);
    this.write("zkmcp/policy.cedar", policy);
    this.run(["policy", "compile"]);
  }

  // How many valid receipts these results hold. It throws on one that has none.
  verify(...results) {
    const lines = results.map((result) => JSON.stringify(result)).join("\n");
    return JSON.parse(this.run(["verify", "--card", "zkmcp/card.json", "--json", "-"], lines)).receipts;
  }

  // The fixture as each of these servers, such as `http-old`, under a policy that allows all but the tool `forbidden`.
  async withFixtures(names) {
    this.run(["init", "--server", "first", "--", ZKMCP, "bench-server"]);
    this.urls = {};
    let [config, facts] = ["", ""];
    for (const name of names) {
      const command = fixture(...name.split("-"));
      if (name.startsWith("http")) this.urls[name] = (await start(command)).found;
      config += `[servers.${name}]\n${this.urls[name] ? `url = "${this.urls[name]}"` : `command = ${JSON.stringify(command)}`}\n`;
      facts += `[servers.${name}]\ntools."*" = {}\nprompts."*" = {}\ntools.forbidden.classes = ["forbidden"]\n`;
    }
    this.write("zkmcp/zkmcp.toml", config);
    this.compile(facts, 'permit (principal, action, resource) unless { action in Class::Action::"forbidden" };');
    return this;
  }

  // Its URL, and a token for it.
  async serve() {
    const token = this.run(["agent", "add", "tester"]).trim();
    const { found, lines } = await start([ZKMCP, "serve", "--listen", "127.0.0.1:0"], { env: { ...this.env, ZKMCP_LOG: "info" } });
    return { url: found, token, log: lines };
  }

  // The demo's server, under `examples/firm`.
  withFirm() {
    fs.cpSync(here("../../examples/firm"), this.path("zkmcp"), { recursive: true });
    this.run(["init", "--server", "firm", "--", ZKMCP, "demo-server", this.path("deeds.log")]);
    return this;
  }

  wrap(server, agent = "default") {
    return { command: ZKMCP, args: ["wrap", "--server", server, "--agent", agent], env: this.env };
  }
}
