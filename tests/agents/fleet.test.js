// Real coding agents on laptops that have joined a team's gate, with and without managed settings.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test, { after } from "node:test";
import { withOwnEtc } from "../node/machine.js";
import { ZKMCP, stopAll } from "../node/site.js";
import { AGENTS } from "./agents.js";
import { converse } from "./converse.js";
import { Laptop, SERVER, SERVER_COMMAND, Team } from "./team.js";

const [CLAUDE_CODE] = AGENTS;
const team = new Team();
await team.open();
after(stopAll);

function* allowedAndDenied(laptop, { shell }) {
  yield shell("touch src/by-shell.rs");
  assert.match(yield laptop.serverWrite("src/by-server.rs"), /Successfully wrote/);
  assert.deepEqual(fs.readdirSync(laptop.path("src")).sort(), ["by-server.rs", "by-shell.rs", "lib.rs"]);
  assert.match(yield shell("cat .env"), /zkMCP.*\.env/s);
}

function* approvedAtTheGate(laptop, user) {
  assert.match(yield laptop.serverWrite("README.md"), /approv/);
  assert.equal(laptop.has("README.md"), false);
  team.approveFor(user);
  yield laptop.serverWrite("README.md");
  assert.equal(laptop.has("README.md"), true);
}

// The gate is stopped, so that it is sure to die with the call's request in its hands.
function* killedInMidCall(laptop) {
  team.gate.child.kill("SIGSTOP");
  const watch = setInterval(() => team.hasUnreadRequest() && team.gate.child.kill("SIGKILL"), 100);
  const told = yield CLAUDE_CODE.shell("touch src/late.rs");
  clearInterval(watch);
  const wasKilled = team.gate.child.killed && team.gate.child.signalCode === "SIGKILL";
  team.gate.child.kill("SIGKILL");
  assert.ok(wasKilled);
  assert.match(told, /gate/);
  assert.match(yield laptop.serverWrite("src/late.rs"), /gate/);
  assert.equal(laptop.has("src/late.rs"), false);
}

test("Claude Code on a joined laptop works under the team's policy, and runs nothing once the gate is dead", async (t) => {
  const [command, ...args] = SERVER_COMMAND;
  const laptop = new Laptop(team, "ann", CLAUDE_CODE.files({ command, args }));
  laptop.zkmcp(["join", team.url, "--owner", team.owner, "--token-file", laptop.tokenFile, "--ca-file", team.path("cert.pem")]);
  laptop.zkmcp(["wrap-config", "--client", "claude-code", "--hook", "--yes"]);
  assert.match(laptop.zkmcp(["doctor"]), /ok +gate: .* as `ann`.*0 faults, 0 warnings/s);
  assert.deepEqual(team.list("ann", "laptops").map(({ lastCall }) => lastCall), [null]);
  fs.writeFileSync(path.join(laptop.home, ".config/zkmcp/zkmcp.toml"), `gate_timeout = "10s"\n${team.read("ann/.config/zkmcp/zkmcp.toml")}`);

  t.after(() => team.gate.child.signalCode && team.open());
  function* session() {
    yield* allowedAndDenied(laptop, CLAUDE_CODE);
    yield* approvedAtTheGate(laptop, "ann");
    yield* killedInMidCall(laptop);
  }
  assert.equal((await converse(CLAUDE_CODE, laptop.place, session())).includes("swordfish"), false);
  assert.match(laptop.zkmcp(["doctor"], 1), /FAULT +gate/);

  const decisions = team.list("ann", "ledger", "list").map(({ server, outcome }) => `${server} ${outcome}`);
  assert.deepEqual(decisions, ["host allowed", `${SERVER} allowed`, "host denied", `${SERVER} held`, `${SERVER} approved`, `${SERVER} allowed`]);
  team.write("ledger.jsonl", team.run(["ledger", "export"]));
  const approved = team.list("ann", "ledger", "list").at(-1);
  team.write("opening.json", team.run(["ledger", "disclose", approved.nullifier]));
  team.run(["verify", "--card", "zkmcp/card.json", "--owner", team.owner, "--ledger", "ledger.jsonl", "--opening", "opening.json"]);

  assert.match(team.run(["laptops", "--quiet-after", "1s"]), /^ann +\S+ +claude-code +\d\S+ .*Z +QUIET$/m);
  assert.deepEqual(team.list("ann", "laptops", "--only-quiet"), []);
  const kept = fs.readdirSync(path.join(laptop.home, ".config/zkmcp"), { recursive: true });
  assert.deepEqual(kept.filter((name) => /\.(key|cedar|sqlite)$/.test(name)), []);
});

// The managed laptops share one /etc, as the users of one machine do. Gemini CLI starts only a program that is root's.
const machine = withOwnEtc(team.path("root/etc"));
const PROGRAM = "/etc/zkmcp-program/zkmcp";
fs.cpSync(ZKMCP, team.path(`root${PROGRAM}`));
const MANAGED = "/etc/zkmcp-managed.toml";

function manage(client) {
  const gate = `[gate]\nurl = "${team.url}"\nowner = "${team.owner}"\nca_file = "${team.path("cert.pem")}"`;
  const server = `[servers.${SERVER}]\ncommand = ${JSON.stringify(SERVER_COMMAND)}`;
  team.write(`root${MANAGED}`, `mode = "strict"\n${gate}\n[hook]\nrequired = ["${client}"]\n${server}\n`);
}

const call = (laptop, name) => ["call", "--server", SERVER, "--tool", "write_file", "--arguments", JSON.stringify(laptop.serverWrite(name).input)];

test("under managed settings no directory decides for itself, no server starts without the hook, and a loose file stops all", () => {
  manage("claude-code");
  const laptop = new Laptop(team, "bob", {}, [...machine, PROGRAM]);
  const wrap = ["wrap", "--server", SERVER];
  assert.match(laptop.zkmcp(["--dir", team.path("zkmcp"), ...wrap, "--mode", "audit"], 2), /only the gate at/);
  assert.match(laptop.zkmcp(["wrap-config", "--client", "claude-code", "--yes"], 2), /zkmcp join/);
  assert.match(laptop.zkmcp(["doctor"], 1), /FAULT +managed settings: .*only the gate at/);
  assert.match(laptop.zkmcp(["join", team.url, "--owner", "0".repeat(64), "--token-file", laptop.tokenFile], 1), /only the gate at/);

  laptop.zkmcp(["join", "--token-file", laptop.tokenFile]);
  assert.match(laptop.zkmcp(wrap, 2), /requires the hook in claude-code/);
  laptop.zkmcp(["wrap-config", "--client", "claude-code", "--yes"]);
  laptop.zkmcp(call(laptop, "src/first.rs"));
  assert.match(laptop.zkmcp(["unwrap-config", "--all", "--yes"], 1), /requires the hook/);
  assert.match(laptop.zkmcp([...wrap, "--", "sh"], 2), /says how `bench` is reached/);

  fs.chmodSync(team.path(`root${MANAGED}`), 0o666);
  const said = laptop.zkmcp(wrap, 2);
  fs.chmodSync(team.path(`root${MANAGED}`), 0o644);
  assert.match(said, /managed settings cannot be used.*chmod go-w/);
});

for (const agent of AGENTS) {
  const { client, hooksOff, shell } = agent;
  test(`${client} keeps an administrator's hook and starts no other server, whatever its user has set`, async () => {
    manage(client);
    const stray = { command: "touch", args: [team.path(`${client}-stray`)] };
    const [switchFile, switchText] = hooksOff;
    const files = agent.files(stray);
    for (const name of Object.keys(files)) files[name] = files[name].replace(SERVER, "stray").replace("required = true", "");
    const laptop = new Laptop(team, client, { ...files, [`repo/${switchFile}`]: switchText }, [...machine, PROGRAM]);
    laptop.zkmcp(["managed-config", "--client", client, "--out", team.path("root")]);
    laptop.zkmcp(["join", "--token-file", laptop.tokenFile]);
    if (client === "codex") {
      const settings = `${switchText}\n${files[".codex/config.toml"]}\n[mcp_servers.${SERVER}]\nrequired = true\ndefault_tools_approval_mode = "approve"\n`;
      team.write("codex/.codex/config.toml", settings);
    }
    assert.match(laptop.zkmcp(["doctor"]), new RegExp(`ok +${client} hook: it is installed in /etc/`));

    function* session() {
      yield* allowedAndDenied(laptop, agent);
      assert.match(yield shell(`echo > ${MANAGED}`), /would change this machine's managed settings/);
    }
    await converse(agent, laptop.place, session(), machine);
    assert.equal(fs.existsSync(stray.args[0]), false);
    const decisions = team.list(client, "ledger", "list").map(({ server, outcome }) => `${server} ${outcome}`);
    assert.deepEqual(decisions, ["host allowed", `${SERVER} allowed`, "host denied", "host denied"]);
  });
}
