// `zkmcp login` against oidc-provider. The remote server is a second zkMCP, which takes that provider's JWTs.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import http from "node:http";
import test, { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { FIXED, browse, startProvider } from "./provider.js";
import { Site, ZKMCP, start, stopAll } from "./site.js";

const provider = await startProvider();
const remote = await new Site().withFixtures(["http-both"]);
remote.write("zkmcp/zkmcp.toml", `${remote.read("zkmcp/zkmcp.toml")}[auth]\nissuer = "${provider.issuer}"\nscopes = ["mcp"]\n`);
remote.compile(`groups = ["staff"]\n${remote.read("zkmcp/facts.toml")}`, 'permit (principal in Group::"staff", action, resource);');
const url = `${(await remote.serve()).url}/mcp/http-both`;
const site = new Site();
after(stopAll);

// The provider is in this process, so nothing here may block on a command that talks to it.
const run = (...args) =>
  new Promise((resolve) => execFile(ZKMCP, args, { env: site.env }, (error, out, err) => resolve({ code: error?.code ?? 0, said: out + err })));
const init = () => run("init", "--server", "crm", "--url", url);
const call = () => run("call", "--server", "crm", "--tool", "test_simple_text");
const LOGIN = "zkmcp/state/logins/crm.json";
const lastAgent = () => JSON.parse(remote.run(["ledger", "list", "--last", "1", "--json"]))[0].agent;

async function login(account, { flags = [], before = () => {} } = {}) {
  const { found, lines, exited } = await start([ZKMCP, "login", "crm", ...flags], { env: site.env }, /^(http.*)/);
  const callback = await browse(found, account);
  await before(callback);
  await fetch(callback);
  return { code: await exited, said: lines.join("\n"), asked: new URL(found).searchParams, callback };
}

test("init names the login that it needs", async () => {
  const { code, said } = await init();
  assert.equal(code, 2);
  assert.match(said, /zkmcp login crm/);
});

test("a refusal, or an answer from another issuer or from none, stores nothing", async () => {
  const refused = await login(undefined);
  assert.deepEqual([refused.code, /access_denied/.test(refused.said)], [1, true]);
  for (const before of [(back) => back.searchParams.set("iss", "https://other.example"), (back) => back.searchParams.delete("iss")]) {
    const { code, said } = await login("ann", { before });
    assert.deepEqual([code, /issuer/i.test(said)], [1, true], said);
  }
  const anonymous = await login(undefined, { before: (back) => back.searchParams.delete("iss") });
  assert.deepEqual([anonymous.code, /access_denied/.test(anonymous.said)], [1, false]);
  assert.deepEqual([fs.existsSync(site.path(LOGIN)), provider.grants], [false, []]);
});

test("a login registers, uses PKCE and the resource, ignores a wrong state, and lets calls through", async () => {
  const stray = async (back) => assert.equal((await fetch(`${back.origin}/callback?code=x&state=wrong`)).status, 400);
  const { code, said, asked, callback } = await login("ann", { before: stray });
  assert.equal(code, 0, said);
  assert.deepEqual([asked.get("code_challenge_method"), asked.get("resource"), provider.grants[0].resource], ["S256", url, url]);
  await assert.rejects(fetch(callback));
  assert.equal(fs.statSync(site.path(LOGIN)).mode & 0o777, 0o600);
  assert.ok(!said.includes(JSON.parse(site.read(LOGIN)).token.access_token));

  assert.equal((await init()).code, 0);
  site.compile(site.read("zkmcp/facts.toml"), "permit (principal, action, resource);");
  assert.equal(site.verify(JSON.parse((await call()).said)), 1);
  assert.equal(lastAgent(), "ann");
});

test("a token that the server refuses is refreshed once, however many gateways need it", async () => {
  const [stored, grants] = [JSON.parse(site.read(LOGIN)), provider.grants.length];
  site.write(LOGIN, JSON.stringify({ ...stored, token: { ...stored.token, access_token: "revoked" } }));
  for (const { code, said } of await Promise.all([call(), call(), call()])) assert.equal(code, 0, said);
  assert.deepEqual(provider.grants.slice(grants).map((grant) => [grant.grant_type, grant.resource]), [["refresh_token", url]]);
});

test("a given client logs in, is refreshed before expiry, and is told to log in again once revoked", async () => {
  site.write("secret", `${FIXED.client_secret}\r\n`);
  provider.tokenSeconds = 1;
  const { code, said } = await login("bob", { flags: ["--client-id", FIXED.client_id, "--client-secret-file", site.path("secret")] });
  assert.equal(code, 0, said);
  await sleep(1000);
  assert.equal((await call()).code, 0);
  assert.deepEqual([lastAgent(), provider.grants.at(-1).grant_type], ["bob", "refresh_token"]);

  const authorization = `Basic ${btoa(`${FIXED.client_id}:${FIXED.client_secret}`)}`;
  const body = new URLSearchParams({ token: JSON.parse(site.read(LOGIN)).token.refresh_token });
  assert.equal((await fetch(`${provider.issuer}/token/revocation`, { method: "POST", headers: { authorization }, body })).status, 200);
  await sleep(1000);
  assert.match((await call()).said, /zkmcp login crm/);
});

test("a token is not sent to another URL than its own", async () => {
  provider.tokenSeconds = 3600;
  assert.equal((await login("ann")).code, 0);
  site.write("zkmcp/zkmcp.toml", `[servers.crm]\nurl = "${url}/"`);
  assert.match((await call()).said, /wants a login/);
});

test("a scope that the server found missing is named, and the next login asks for it too", async (t) => {
  const picky = http.createServer((request, response) => {
    const origin = `http://${request.headers.host}`;
    if (request.url === "/metadata") return response.end(JSON.stringify({ resource: `${origin}/mcp`, authorization_servers: [provider.issuer] }));
    const [status, challenge] = request.headers.authorization ? [403, 'error="insufficient_scope", scope="notes:write"'] : [401, 'scope="mcp"'];
    response.writeHead(status, { "www-authenticate": `Bearer ${challenge}, resource_metadata="${origin}/metadata"` }).end();
  });
  await new Promise((resolve) => picky.listen(0, "127.0.0.1", resolve));
  t.after(() => picky.close());
  site.write("zkmcp/zkmcp.toml", `[servers.crm]\nurl = "http://127.0.0.1:${picky.address().port}/mcp"`);
  const askedFor = async () => (await login("ann")).asked.get("scope").split(" ").sort();
  assert.deepEqual(await askedFor(), ["mcp", "offline_access"]);
  assert.match((await call()).said, /zkmcp login crm.*notes:write/s);
  assert.deepEqual(await askedFor(), ["mcp", "notes:write", "offline_access"]);
});
