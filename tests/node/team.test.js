// Approving with passkeys: Chromium's virtual authenticator, against the console of two replicas of `serve`.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { json, text } from "node:stream/consumers";
import test, { after } from "node:test";
import { Browser, DESKTOP, PHONE, followFromElsewhere, look } from "./chromium.js";
import { Database, Replicas } from "./replicas.js";
import { ERROR, RECEIPT, Site, stopAll } from "./site.js";

const site = new Site().withFirm();
const database = await new Database().start();
const replicas = await new Replicas().open(site);
const chat = http.createServer(async (request, response) => {
  chat.emit("message", await json(request));
  response.end();
});
await once(chat.listen(0, "127.0.0.1"), "listening");
fs.rmSync(site.path("zkmcp/state/ledger.sqlite"), { force: true });
site.write(
  "zkmcp/zkmcp.toml",
  `${site.read("zkmcp/zkmcp.toml")}
[ledger]
url = "${database.url}"
[serve]
console = true
public_url = "${replicas.origin}"
tls_cert = "cert.pem"
tls_key = "key.pem"
[approvals]
webhook = { url = "http://127.0.0.1:${chat.address().port}/", secret = "a secret of more than 24 bytes" }
`,
);
const token = site.run(["agent", "add", "assistant"]).trim();
await replicas.start();
const browser = await new Browser().launch([replicas.trust()]);
after(async () => {
  chat.close().closeAllConnections();
  replicas.close();
  await Promise.all([browser.close(), stopAll()]);
});

// The agent's call, at whichever replica is next.
async function pay(payment) {
  const revision = "2026-07-28";
  const request = replicas.request({
    method: "POST",
    path: "/mcp/firm",
    headers: {
      authorization: `Bearer ${token}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      "mcp-protocol-version": revision,
      "mcp-method": "tools/call",
      "mcp-name": "payments.transfer",
    },
  });
  const _meta = { "io.modelcontextprotocol/protocolVersion": revision, "io.modelcontextprotocol/clientCapabilities": {} };
  request.end(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "payments.transfer", arguments: payment, _meta } }));
  const body = await text((await once(request, "response"))[0]);
  return JSON.parse(body.match(/^(?:data: )?(\{.*"result".*)$/m)?.[1] ?? assert.fail(body)).result;
}

// Makes a payment wait, and gives the link that the webhook carried.
async function hold(payment) {
  const [[message], result] = await Promise.all([once(chat, "message"), pay(payment)]);
  const link = `${replicas.origin}/console/calls/${result._meta[ERROR].approvalId}`;
  assert.ok(message.text.includes(link), message.text);
  return link;
}

async function device(options) {
  const page = await browser.open(options);
  const session = await page.context().newCDPSession(page);
  await session.send("WebAuthn.enable");
  const { authenticatorId } = await session.send("WebAuthn.addVirtualAuthenticator", {
    options: { protocol: "ctap2", transport: "internal", hasResidentKey: true, hasUserVerification: true, isUserVerified: true },
  });
  const unlocks = (isUserVerified) => session.send("WebAuthn.setUserVerified", { authenticatorId, isUserVerified });
  return { page, unlocks };
}

const press = (page, name) => page.getByRole("button", { name }).click();
const timesPaid = (payee) => site.read("deeds.log").split("\n").filter((deed) => deed.includes(payee)).length;

const people = [
  { name: "ann", size: "phone", ...(await device({ ...PHONE, colorScheme: "dark" })) },
  { name: "bob", size: "desktop", ...(await device(DESKTOP)) },
];

for (const { name, size, page } of people) {
  test(`on a ${size}, an invitation enrols one passkey, which has no power until the owner accepts it`, async () => {
    const [link] = site.run(["approver", "invite", name]).match(/https:\S+/);
    const scanner = await browser.open();
    await scanner.goto(link);
    await scanner.getByText(`as ${name}`).waitFor();

    await followFromElsewhere(page, link);
    await page.getByText(`as ${name}`).waitFor();
    await look(page, `${size}-invited`);
    await press(page, "Make a passkey");
    await page.getByText("Your passkey is enrolled").waitFor();
    const fingerprint = await page.locator("#fingerprint").innerText();
    await look(page, `${size}-enrolled`);
    await scanner.reload();
    await scanner.getByRole("alert").getByText("has been used").waitFor();
    await scanner.close();

    await page.getByRole("link", { name: "sign in" }).click();
    await press(page, "Sign in with a passkey");
    await page.getByRole("alert").getByText("not in the card").waitFor();
    site.run(["approver", "accept", name, fingerprint]);
  });
}

for (const { name, size, page, unlocks } of people) {
  test(`on a ${size}, the webhook's link leads to the call, and a denial reaches the agent with its reason`, async () => {
    const payment = { payee: `Caterer of ${name}`, amount: 4100 };
    await followFromElsewhere(page, await hold(payment));
    await page.getByRole("heading", { name: "Sign in" }).waitFor();
    assert.doesNotMatch(await page.content(), /Caterer|assistant|payments/);
    await look(page, `${size}-sign-in`);
    await press(page, "Sign in with a passkey");
    await page.getByLabel("Reason to deny").fill("Ask for an invoice first");
    await page.keyboard.press("Enter");
    await page.getByRole("status").getByText(`Denied by ${name}`).waitFor();
    await look(page, `${size}-denied`);
    const refusal = await pay(payment);
    assert.equal(refusal._meta[ERROR].code, "approval.DECLINED");
    assert.match(refusal.content[0].text, /Ask for an invoice first/);
  });

  test(`on a ${size}, a passkey approves a call, which runs exactly once`, async () => {
    const payment = { payee: `Expert of ${name}`, amount: 4500, memo: "Report for matter 17.\nSecond instalment, due Friday." };
    await followFromElsewhere(page, await hold(payment));
    assert.match(await page.locator("article").innerText(), /4500[^]*Second instalment[^]*Why it waits[^]*"small payments/);
    await look(page, `${size}-call`);
    await unlocks(false);
    await press(page, "Approve with passkey");
    await page.getByRole("alert").getByText("Not done").waitFor();
    await page.locator("[aria-busy]").waitFor({ state: "detached" });
    await unlocks(true);
    await press(page, "Approve with passkey");
    await page.getByRole("status").getByText(`Approved by ${name}`).waitFor();
    await look(page, `${size}-approved`);

    const retries = await Promise.all([1, 2, 3, 4].map(() => pay(payment)));
    const ran = retries.filter((result) => result._meta[RECEIPT]);
    assert.deepEqual([ran.length, timesPaid(payment.payee), site.verify(...ran)], [1, 1, 1]);
    await page.getByRole("status").getByText("It ran").waitFor();
    await page.getByRole("link", { name: "See the decision" }).click();
    await page.getByRole("link", { name: "Download it" }).waitFor();
    await look(page, `${size}-decision`, { fullPage: true });
    // Payments of the next person must fit into the budget.
    site.compile(site.read("zkmcp/facts.toml"), site.read("zkmcp/policy.cedar").replace("<= 10000", "<= 20000"));
  });
}

test("pages make no new connection to the ledger, and come back when theirs is cut", async () => {
  const lookAtAll = async () => {
    for (const { page, size } of people) {
      for (const place of ["", "decisions", "budgets"]) {
        assert.equal((await page.goto(`${replicas.origin}/console/${place}`)).status(), 200);
        await look(page, `${size}-${place || "overview"}`);
      }
    }
  };
  await lookAtAll();
  const { page } = people[1];
  await page.getByRole("link", { name: "Decisions", exact: true }).click();
  await page.getByText("Signed by ann").waitFor();
  assert.doesNotMatch(await page.locator("#decisions").innerText(), /cannot be read/);
  const before = database.connectionsEverMade();
  await lookAtAll();
  assert.equal(database.connectionsEverMade(), before);
  database.cutEveryConnection();
  await lookAtAll();
});

test("an open page empties when its person signs out, or is removed from the card", async () => {
  const [ann, bob] = people;
  await press(ann.page, "Sign out");
  site.run(["approver", "remove", "bob"]);
  for (const { page } of people) await page.getByRole("heading", { name: "Sign in" }).waitFor();
  await press(bob.page, "Sign in with a passkey");
  await bob.page.getByRole("alert").getByText("not in the card").waitFor();
});
