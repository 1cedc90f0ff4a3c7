// `zkmcp join` with no token: a person logs in at oidc-provider, whose JWTs the gate takes.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import test, { after } from "node:test";
import { browse, startProvider } from "./provider.js";
import { Site, ZKMCP, fixture, start, stopAll } from "./site.js";

const provider = await startProvider();
const team = await new Site().withFixtures(["stdio-both"]);
team.write("zkmcp/zkmcp.toml", `[auth]\nissuer = "${provider.issuer}"\nscopes = ["mcp"]\n`);
team.compile(`groups = ["staff"]\n${team.read("zkmcp/facts.toml")}`, 'permit (principal in Group::"staff", action, resource);');
const { owner } = JSON.parse(team.run(["policy", "compile", "--json"]));
const { url } = await team.serve();
const laptop = new Site();
after(stopAll);

// The provider is in this process, so nothing here may block on a command that talks to it.
const run = (...args) =>
  new Promise((resolve) => execFile(ZKMCP, args, { env: laptop.env }, (error, out, err) => resolve({ code: error?.code ?? 0, said: out + err })));
const call = () => run("call", "--server", "stdio-both", "--tool", "test_simple_text");
const lastAgent = () => JSON.parse(team.run(["ledger", "list", "--last", "1", "--json"]))[0].agent;
const LOGIN = "zkmcp/state/logins/.gate.json";

async function join(account, pinned = owner, flags = []) {
  const { found, lines, exited } = await start([ZKMCP, "join", url, "--owner", pinned, ...flags], { env: laptop.env }, /^(http.*)/);
  await fetch(await browse(found, account));
  return { code: await exited, said: lines.join("\n") };
}

test("a login that is refused, or one at the gate of another owner, joins nothing and keeps no token", async () => {
  const refused = await join(undefined);
  assert.deepEqual([refused.code, /access_denied/.test(refused.said)], [1, true], refused.said);
  const other = await join("ann", "0".repeat(64));
  assert.deepEqual([other.code, /owner/.test(other.said)], [1, true], other.said);
  assert.deepEqual([fs.existsSync(laptop.path("zkmcp/joined.json")), fs.existsSync(laptop.path(LOGIN))], [false, false]);
});

test("a person who logs in is the laptop's agent, with the groups that the provider names", async () => {
  const { code, said } = await join("ann");
  assert.equal(code, 0, said);
  laptop.write("zkmcp/zkmcp.toml", `[servers.stdio-both]\ncommand = ${JSON.stringify(fixture("stdio", "both"))}\n`);
  assert.equal(team.verify(JSON.parse((await call()).said)), 1);
  assert.equal(lastAgent(), "ann");
});

test("joining again needs no browser, a refused token is refreshed, and --login changes the person", async () => {
  const stored = JSON.parse(laptop.read(LOGIN));
  laptop.write(LOGIN, JSON.stringify({ ...stored, token: { ...stored.token, access_token: "expired" } }));
  const again = await run("join", url, "--owner", owner);
  assert.equal(again.code, 0, again.said);
  assert.equal(provider.grants.at(-1).grant_type, "refresh_token");

  assert.equal((await join("bob", owner, ["--login"])).code, 0);
  assert.equal((await call()).code, 0);
  assert.equal(lastAgent(), "bob");
});

test("a login that has ended stops calls, and joining again mends it", async () => {
  const stored = JSON.parse(laptop.read(LOGIN));
  laptop.write(LOGIN, JSON.stringify({ ...stored, token: { ...stored.token, access_token: "expired", refresh_token: "revoked" } }));
  const { code, said } = await call();
  assert.notEqual(code, 0);
  assert.match(said, /zkmcp join/);
  assert.equal((await join("ann")).code, 0);
  assert.equal((await call()).code, 0);
});
