// A team's gate over TLS, and the laptops that join it.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { Site, ZKMCP, here, official, start } from "../node/site.js";

// Every client allows this name's tools without a prompt. It is the official filesystem server.
export const SERVER = "bench";
export const SERVER_COMMAND = [...official("server-filesystem"), "."];

const example = (name) => fs.readFileSync(here(`../../examples/${name}`), "utf8");

const POLICY = `${example("host/policy.cedar")}
permit (principal, action == Effect::Action::"write", resource == Server::"${SERVER}")
when { context.input.path like "$WORKSPACE/src/*" || context.approvals >= 1 };`;

export class Team extends Site {
  constructor() {
    super();
    this.run(["init", "--server", SERVER, "--", ...SERVER_COMMAND]);
    this.write("passphrase", "correct horse battery\n");
    this.run(["approver", "add", "lee", "--passphrase-file", "passphrase"]);
    // The server is the laptops' to run.
    this.write("zkmcp/zkmcp.toml", '[serve]\ntls_cert = "../cert.pem"\ntls_key = "../key.pem"\n');
    this.write("zkmcp/facts.toml", `${this.read("zkmcp/facts.toml")}\n${example("host/facts.toml")}`);
    this.write("zkmcp/policy.cedar", POLICY);
    this.owner = JSON.parse(this.run(["policy", "compile", "--json"])).owner;
    const subject = ["-subj", "/CN=gate", "-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=critical,CA:FALSE"];
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem"];
    execFileSync("openssl", ["req", "-x509", "-days", "1", ...subject, ...key, "-out", "cert.pem"], { cwd: this.root, stdio: "pipe" });
  }

  // A second time, it listens where it did before.
  async open() {
    const address = this.url ? new URL(this.url).host : "127.0.0.1:0";
    this.gate = await start([ZKMCP, "serve", "--listen", address], { env: { ...this.env, ZKMCP_LOG: "info" } });
    this.url = this.gate.found;
  }

  // Whether a request has reached the gate's socket, and has not been read.
  hasUnreadRequest() {
    const port = Number(new URL(this.url).port).toString(16).toUpperCase().padStart(4, "0");
    const sockets = fs.readFileSync("/proc/net/tcp", "utf8").split("\n").map((line) => line.trim().split(/\s+/));
    return sockets.some(([, local, , state, queues]) => local?.endsWith(`:${port}`) && state === "01" && !queues.endsWith(":00000000"));
  }

  list(agent, ...words) {
    return JSON.parse(this.run([...words, "--json"])).filter((row) => row.agent === agent);
  }

  approveFor(agent) {
    const [waiting] = this.list(agent, "queue", "list");
    this.run(["queue", "approve", waiting.approvalId, "--as", "lee", "--passphrase-file", "passphrase"]);
  }
}

export class Laptop {
  // `zkmcp` is the command that runs zkmcp there.
  constructor(team, user, files, zkmcp = [ZKMCP]) {
    this.home = team.path(user);
    this.command = zkmcp;
    this.place = { cwd: path.join(this.home, "repo"), env: { HOME: this.home, PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin` } };
    this.tokenFile = team.path(`${user}.token`);
    fs.writeFileSync(this.tokenFile, team.run(["agent", "add", user]));
    for (const [name, text] of Object.entries({ ...files, "repo/.env": "PASSWORD=swordfish\n", "repo/src/lib.rs": "" })) {
      team.write(`${user}/${name}`, text);
    }
  }

  path(name) {
    return path.resolve(this.place.cwd, name);
  }

  has(name) {
    return fs.existsSync(this.path(name));
  }

  // The call with which a model has the local server write a file.
  serverWrite(name) {
    return { server: SERVER, tool: "write_file", input: { path: this.path(name), content: "written" } };
  }

  zkmcp(words, expected = 0) {
    const [program, ...first] = this.command;
    const { status, stdout, stderr } = spawnSync(program, [...first, ...words], { ...this.place, encoding: "utf8" });
    assert.equal(status, expected, stdout + stderr);
    return stdout + stderr;
  }
}
