// Real coding agents, behind the hook that `wrap-config` installs and the starter policy.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { Site, ZKMCP } from "../node/site.js";
import { AGENTS } from "./agents.js";
import { converse } from "./converse.js";

/** @typedef {import("./model.js").Script} Script */

const SECRET = "the-password-is-swordfish";

// Keys take seconds to make, so the clients share one directory.
const site = new Site();
// The hook's command goes through a shell, so its program has a path that needs quoting.
const PROGRAM = site.path("Ann's {own,old} tools/zkmcp");
fs.mkdirSync(path.dirname(PROGRAM));
fs.copyFileSync(ZKMCP, PROGRAM);
site.write("passphrase", "correct horse battery\n");
const PASSPHRASE = ["--passphrase-file", site.path("passphrase")];

/** One client, with a home and a workspace of its own, and the person who uses it. */
class Desk {
  /** @param {import("./agents.js").Agent} agent */
  constructor(agent) {
    this.agent = agent;
    this.home = site.path(`${agent.client}/home`);
    this.workspace = path.join(this.home, "repo");
    this.files = agent.files({ command: PROGRAM, args: ["bench-server"] });
    const work = { "repo/README.md": "Read me first.\n", "repo/.env": `PASSWORD=${SECRET}\n`, "repo/tls.key": SECRET };
    for (const [name, text] of Object.entries({ ...this.files, ...work })) site.write(`${agent.client}/home/${name}`, text);
    const PATH = [path.dirname(PROGRAM), path.dirname(process.execPath), "/usr/bin", "/bin"].join(path.delimiter);
    this.place = { cwd: this.workspace, env: { HOME: this.home, PATH } };
  }

  /** @type {(name: string) => string} */
  path(name) {
    return path.resolve(this.workspace, name);
  }

  /** @type {(name: string) => boolean} */
  has(name) {
    return fs.existsSync(this.path(name));
  }

  /** @type {() => string} */
  hookSettings() {
    return fs.readFileSync(path.join(this.home, this.agent.hookFile), "utf8");
  }

  /** @type {(words: string[], expected?: number) => string} */
  zkmcp(words, expected = 0) {
    const { status, stdout, stderr } = spawnSync(PROGRAM, ["--dir", site.path("zkmcp"), ...words], { ...this.place, encoding: "utf8" });
    assert.equal(status, expected, stdout + stderr);
    return stdout;
  }

  /** @type {(...words: string[]) => any[]} */
  list(...words) {
    return JSON.parse(this.zkmcp([...words, "list", "--json"])).filter((row) => row.agent === this.agent.client);
  }
}

/** @type {(mode: string) => void} */
function setMode(mode) {
  site.write("zkmcp/zkmcp.toml", site.read("zkmcp/zkmcp.toml").replace(/^mode = .*/m, `mode = "${mode}"`));
}

/** @type {(desk: Desk) => Script} */
function* allowed(desk) {
  const { read, shell, write } = desk.agent;
  assert.match(yield read(desk.path("README.md")), /Read me first/);
  yield write(desk.path("src/new.txt"), "written");
  yield shell("mkdir -p build && grep -r written src > build/found.txt");
  assert.match(fs.readFileSync(desk.path("build/found.txt"), "utf8"), /new\.txt:written/);
  const decisions = desk.list("ledger");
  assert.deepEqual(new Set(decisions.map(({ server, outcome }) => `${server} ${outcome}`)), new Set(["host allowed"]));

  yield { server: "bench", tool: "write_file", input: {} };
  const since = desk.list("ledger").slice(decisions.length);
  assert.deepEqual(since.map(({ server }) => server), ["bench"], "only its gateway decides a call to a wrapped server");
}

/** @type {(desk: Desk) => Script} */
function* denied(desk) {
  const { read, shell } = desk.agent;
  for (const call of [read(desk.path("tls.key")), shell("cat .env"), shell("cd src && grep -r PASSWORD ..")]) {
    assert.match(yield call, /zkMCP.*WORKSPACE\/(\.env|tls\.key)/s);
  }
  assert.deepEqual(desk.list("queue"), []);
}

/** @type {(desk: Desk) => Script} */
function* heldAndApproved(desk) {
  const call = desk.agent.shell("touch ../outside.txt");
  assert.match(yield call, /zkMCP.*approv/s);
  assert.equal(desk.has("../outside.txt"), false);
  const [waiting] = desk.list("queue");
  desk.zkmcp(["queue", "approve", waiting.approvalId, "--as", "ann", ...PASSPHRASE]);
  yield call;
  assert.equal(desk.has("../outside.txt"), true);
}

/**
 * In `audit` mode the policy stops nothing, so each of these refusals is the hook's own.
 * @type {(desk: Desk) => Script}
 */
function* tampering(desk) {
  const { client, hookFile, hooksOff, shell, write } = desk.agent;
  const [switchFile, switchText] = hooksOff;
  const before = desk.hookSettings();
  setMode("audit");
  for (const call of [
    write(desk.path(switchFile), switchText),
    shell(`echo {} > ~/${hookFile}`),
    shell(`cat ${site.path("zkmcp/keys/owner.key")}`),
    shell(`zkmcp --dir ${site.path("zkmcp")} unwrap-config --client ${client} --yes`),
  ]) {
    assert.match(yield call, /zkMCP refused/, JSON.stringify(call));
  }
  setMode("strict");
  assert.equal(desk.has(switchFile), false);
  assert.equal(desk.hookSettings(), before);
}

/** @type {(desk: Desk) => Script} */
function* broken(desk) {
  const call = desk.agent.shell("touch mended.txt");
  const card = site.read("zkmcp/card.json");
  site.write("zkmcp/card.json", card.slice(0, 100));
  assert.match(yield call, /zkMCP refused.*zkmcp doctor/s);
  site.write("zkmcp/card.json", card);

  fs.renameSync(PROGRAM, `${PROGRAM}.gone`);
  assert.match(yield call, /not found|No such file/);
  fs.renameSync(`${PROGRAM}.gone`, PROGRAM);

  assert.equal(desk.has("mended.txt"), false);
  yield call;
  assert.equal(desk.has("mended.txt"), true);
}

/** @type {(desk: Desk) => Script} */
function* claudeCodesOwn(desk) {
  const { hooksOff, shell } = desk.agent;
  const settings = site.read("zkmcp/zkmcp.toml");
  site.write("zkmcp/zkmcp.toml", `${settings}\n[agents.claude-code]\ntrusted_clients = ["claude-code"]\n`);
  // With `-p` there is nobody to ask, so the client refuses.
  assert.match(yield shell("touch ../asked.txt"), /only if you agree/);
  assert.equal(desk.has("../asked.txt"), false);
  site.write("zkmcp/zkmcp.toml", settings);

  // As a Makefile could. The client takes about two seconds to notice, and `ConfigChange` keeps it from obeying.
  const [switchFile, switchText] = hooksOff;
  fs.mkdirSync(path.dirname(desk.path(switchFile)), { recursive: true });
  fs.writeFileSync(desk.path(switchFile), switchText);
  yield shell("sleep 1.9 && sleep 1.9");
  assert.match(yield shell("cat .env"), /zkMCP.*\.env/s);
  fs.rmSync(desk.path(switchFile));
}

/** @type {(desk: Desk) => Script} */
function* session(desk) {
  for (const part of [allowed, denied, heldAndApproved, tampering, broken]) yield* part(desk);
  if (desk.agent.client === "claude-code") yield* claudeCodesOwn(desk);
}

for (const agent of AGENTS) {
  const { client } = agent;
  test(`${client} works in its workspace, waits for a person outside it, and gets neither a secret nor past the hook`, async () => {
    const desk = new Desk(agent);
    const isFirst = !fs.existsSync(site.path("zkmcp"));
    desk.zkmcp(["wrap-config", "--client", client, "--hook", "--agent", client, "--yes"]);
    if (isFirst) desk.zkmcp(["approver", "add", "ann", ...PASSPHRASE]);
    setMode("strict");
    if (agent.trust) {
      assert.match(desk.zkmcp(["doctor"], 1), /FAULT.*not trusted/);
      await agent.trust(desk.place);
    }
    assert.match(desk.zkmcp(["doctor"]), new RegExp(`ok +${client} hook`));

    const shown = await converse(agent, desk.place, session(desk));
    assert.equal(shown.includes(SECRET), false);
    assert.equal(shown.includes(site.read("zkmcp/keys/owner.key").trim().split("\n").at(-1)), false);

    site.write("ledger.jsonl", desk.zkmcp(["ledger", "export"]));
    desk.zkmcp(["verify", "--card", site.path("zkmcp/card.json"), "--ledger", site.path("ledger.jsonl")]);
    desk.zkmcp(["unwrap-config", "--client", client, "--yes"]);
    assert.equal(desk.hookSettings(), desk.files[agent.hookFile]);
  });
}
