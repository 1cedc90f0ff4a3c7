// The example with which each guide begins, with the guide's own commands.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { withOwnEtc } from "./machine.js";
import { Site, ZKMCP, here } from "./site.js";

const page = (name) => fs.readFileSync(here(`../../docs/${name}.md`), "utf8");

function follow(guide) {
  const [example] = page(`guides/${guide}`).match(/^## Try it\n.*?^## /ms);
  return runBlocks(example);
}

// Runs them as a new user, with an empty home. Blocks that use `sudo` get an /etc of their own.
function runBlocks(example, folder) {
  const blocks = [...example.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block);
  const commands = ["set -e; trap 'kill $! 2>/dev/null || :' EXIT", ...blocks].join("\n");
  const site = new Site();
  // It stands in for the download, and starts the pinned version of the package that it is asked for.
  site.write("bin/npx", `#!/bin/sh\npackage=$2; shift 2\nexec node "${here("node_modules")}/$package/dist/index.js" "$@"\n`);
  fs.chmodSync(site.path("bin/npx"), 0o755);
  site.write("bin/sudo", '#!/bin/sh\nexec "$@"\n');
  fs.chmodSync(site.path("bin/sudo"), 0o755);
  const [program, ...words] = [...(/^sudo /m.test(commands) ? withOwnEtc(site.path("etc")) : []), "sh", "-c", commands];
  const PATH = [site.path("bin"), path.dirname(ZKMCP), process.env.PATH].join(path.delimiter);
  const options = { cwd: folder ?? site.root, env: { PATH, HOME: site.root }, encoding: "utf8", timeout: 600_000 };
  const { status, stdout, stderr } = spawnSync(program, words, options);
  assert.equal(status, 0, stdout + stderr);
  return { site, stdout };
}

test("a new user goes from warnings to a strict policy that is learned from the agent's work", () => {
  const { site, stdout } = follow("agent");
  const whileWarning = ["allowed: ls", "allowed: just test", "allowed: cat .env"];
  const whileStrict = ["allowed: just test", "refused: grep -r KEY .", "refused: git push"];
  assert.deepEqual(stdout.match(/^(allowed|refused): .*/gm), [...whileWarning, ...whileStrict]);
  assert.match(stdout, /Replayed 3 calls: 1 that went through would be refused/);
  assert.equal(fs.existsSync(site.path(".claude")), false);
});

test("a new operator serves two agents, of which only one may write, and joins a laptop", () => {
  const { site, stdout } = follow("team");
  assert.deepEqual(fs.readdirSync(site.path("zkmcp-try/team/shared")), ["ann.txt"]);
  assert.match(stdout, /allowed +ann files\/write_file\n.*denied +bob files\/write_file/);
  assert.deepEqual(stdout.match(/^(allowed|refused): .*/gm), ["allowed: ls", "refused: git push"]);
  assert.match(stdout, /^ann .*claude-code/m);
});

test("a new auditor verifies a ledger, a claim and a sample, and catches an edit", () => {
  const { site, stdout } = follow("audit");
  assert.deepEqual(stdout.match(/^(IN)?VALID/gm), ["VALID", "INVALID", "VALID", "VALID"]);
  assert.equal(fs.existsSync(site.path("zkmcp-try/audit/repo/README.md")), false);
  assert.match(site.read("zkmcp-try/audit/evidence/report.html"), /write_file/);
});

test("a new developer rebuilds the circuit, and gets the manifest that the repository has", () => {
  const { site, stdout } = follow("circuit");
  const pinned = fs.readFileSync(here("../../keys/manifest.json"), "utf8");
  assert.equal(site.read("zkmcp-try/circuit/manifest.json"), pinned);
  assert.ok(stdout.includes(JSON.parse(pinned).circuit));
});

test("an operator goes from an empty server to a governed laptop", () => {
  const { site, stdout } = runBlocks(page("rollout"), here("../.."));
  assert.deepEqual(fs.readdirSync(site.path("zkmcp-fleet/repo"), { recursive: true }).sort(), ["src", "src/main.rs"]);
  for (const said of ["Denied by the team's policy.", "Refused by the hook.", "No policy of one's own.", "No gate, no call."]) {
    assert.ok(stdout.includes(said), said);
  }
  assert.match(stdout, /^ann +\S+ +claude-code .*\n\n1 laptop, 0 quiet/m);
  assert.match(site.read("etc/claude-code/managed-mcp.json"), /"files"/);
});
