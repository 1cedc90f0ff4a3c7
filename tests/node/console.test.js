// `zkmcp console`, in Chromium. The tests follow one another on one page.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import readline from "node:readline";
import { DatabaseSync } from "node:sqlite";
import test, { after } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { Browser, DESKTOP, followFromElsewhere, look } from "./chromium.js";
import { ERROR, RECEIPT, Site, ZKMCP } from "./site.js";

const PASSPHRASE = "correct horse battery";
const site = new Site().withFirm();
site.write("passphrase", PASSPHRASE);
site.run(["approver", "add", "partner", "--passphrase-file", "passphrase"]);

const agent = new Client({ name: "test", version: "1" });
await agent.connect(new StdioClientTransport({ ...site.wrap("firm", "assistant"), stderr: "ignore" }));
const call = async (name, args) => (await agent.callTool({ name, arguments: args }))._meta;
const pay = (payee, amount, memo) => call("payments.transfer", { payee, amount, memo });
const queue = () => JSON.parse(site.run(["queue", "list", "--json"]));

const browser = await new Browser().launch();
const page = await browser.open(DESKTOP);
const running = spawn(ZKMCP, ["console"], { env: site.env, stdio: ["ignore", "pipe", "ignore"] });
const [link] = await once(readline.createInterface({ input: running.stdout }), "line");
let home;
after(async () => {
  running.kill("SIGKILL");
  await Promise.all([browser.close(), agent.close()]);
});

// Makes a payment wait, and gives its id and its card on the page.
async function hold(...payment) {
  const id = (await pay(...payment))[ERROR].approvalId;
  const card = page.locator(`#call-${id}`);
  await card.waitFor();
  return { id, card };
}

function inLedger(statements) {
  const ledger = new DatabaseSync(site.path("zkmcp/state/ledger.sqlite"));
  ledger.exec("PRAGMA busy_timeout = 10000");
  statements(ledger);
  ledger.close();
}

test("the link lets one browser in, even from another site's page", async () => {
  await followFromElsewhere(page, link);
  await page.getByText("No call is waiting.").waitFor();
  home = page.url();
  await look(page, "empty");
  const other = await browser.open();
  for (const address of [link, home]) assert.equal((await other.goto(address)).status(), 403);
  await other.close();
});

test("decisions, their reasons, budgets and charts appear without a reload", async () => {
  await call("email.send", { to: "early@other.example", subject: "Long ago" });
  for (let number = 0; number < 104; number++) await call("documents.read", { matterId: number % 7 ? "matter-17" : "matter-99" });
  // The charts need calls in many minutes, so the older calls are dated back.
  inLedger((ledger) => ledger.exec("UPDATE decisions SET time = time - (230 - position - position % 3) / 8 * 60 WHERE position < 225"));
  await pay("Court Reporters Ltd", 2750);
  await call("email.send", { to: "ann@firm.example", bcc: "leak@other.example", subject: "Draft brief" });
  await pay("District Court", 8000);
  const { card } = await hold("Expert Witness LLP", 4500, "Report for matter 17");
  assert.match(await card.innerText(), /With 1 approval it is permitted by "small payments.*\(line 9\)[^]*It needs 1 approval/);
  const decisions = await page.locator("#decisions").innerText();
  assert.match(decisions, /floor says: never allow firm\/payments.transfer/);
  assert.doesNotMatch(decisions, /approvals = 1/);
  await page.getByText("2750 of 10000").waitFor();
  await page.locator("#calls rect.denied").nth(5).waitFor();
  assert.ok((await page.locator("#latency rect.median").count()) > 10);
  await look(page, "console");
});

test("a denial 100 calls back is found by its tool and outcome, or page by page", async () => {
  const rows = page.locator("li.decision");
  await page.getByRole("link", { name: "Search all decisions" }).click();
  for (const count of [50, 50]) {
    await page.getByRole("link", { name: "Older" }).waitFor();
    assert.equal(await rows.count(), count);
    await Promise.all([page.waitForEvent("load"), page.getByRole("link", { name: "Older" }).click()]);
  }
  assert.match(await rows.last().innerText(), /early@other.example/);
  assert.equal(await page.getByRole("link", { name: "Older" }).count(), 0);

  const search = async () => {
    await Promise.all([page.waitForEvent("load"), page.getByRole("button", { name: "Search" }).click()]);
    return rows.count();
  };
  await page.getByLabel("Tool").fill("email.send ");
  await page.getByLabel("Outcome").selectOption("denied");
  assert.equal(await search(), 2);
  await look(page, "search");
  await page.getByLabel("Before").fill("2020-01-01T00:00");
  assert.equal(await search(), 0);
  await page.getByLabel("Before").fill("");
  await page.getByLabel("Agent").fill("another");
  assert.equal(await search(), 0);
});

test("a decision opens to its call, its rule and a receipt that verifies", async () => {
  await page.goto(`${home}decisions?outcome=allowed`);
  await page.getByRole("link", { name: "firm/payments.transfer" }).click();
  assert.match(await page.locator("#call").innerText(), /amount\s+2750\s+payee\s+Court Reporters Ltd/);
  assert.match(await page.locator("#rule").innerText(), /Permitted by "small payments/);
  await look(page, "decision", { fullPage: true });
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "Download it" }).click()]);
  await download.saveAs(site.path("receipt.json"));
  assert.match(site.run(["verify", "--card", "zkmcp/card.json", "receipt.json"]), /VALID/);
  await page.goto(home);
});

test("a call is approved by keyboard alone, and stays in sight until it has run", async () => {
  const card = page.locator("article", { hasText: "Expert Witness LLP" });
  await card.getByRole("link").first().focus();
  for (let stop = 0; stop < 2; stop++) await page.keyboard.press("Tab");
  await page.keyboard.type("a guess\n");
  await card.getByRole("alert").getByText("the passphrase is wrong").waitFor();
  await page.locator("[aria-busy]").waitFor({ state: "detached" });
  await page.keyboard.type(PASSPHRASE.slice(0, 7));
  await hold("Another", 4001);
  await page.keyboard.type(`${PASSPHRASE.slice(7)}\n`);
  await card.getByRole("status").getByText("Approved by partner").waitFor();
  await page.reload();
  assert.match(await card.getByRole("status").innerText(), /has not run yet[^]*lapses in 9 minutes/);
  assert.ok((await pay("Expert Witness LLP", 4500, "Report for matter 17"))[RECEIPT]);
  await card.getByRole("status").getByText("It ran").waitFor();
  await page.getByText("7250 of 10000").waitFor();
});

test("a call that the budget now rules out says so, and its refusal names the rule and the limit", async () => {
  const card = page.locator("article", { hasText: "Another" });
  await card.getByText("It would be refused now").waitFor();
  await card.getByLabel("Passphrase").fill(PASSPHRASE);
  await card.getByRole("button", { name: "Approve once" }).click();
  await card.getByText("Approved by partner").waitFor();
  const state = await card.getByRole("status").innerText();
  assert.match(state, /refused now.*11251.*limit is 10000/);
  assert.doesNotMatch(state, /it runs/);
  await look(page, "ruled-out");
  assert.equal((await pay("Another", 4001))[ERROR].code, "policy.AUTHORIZATION_DENIED");
  await page.locator("li.decision", { hasText: /denied.*Over the budget of "small payments.*10000/ }).waitFor();
  await card.getByRole("button", { name: "Deny" }).click();
  await card.getByText("Denied").waitFor();
  site.compile(site.read("zkmcp/facts.toml"), site.read("zkmcp/policy.cedar").replace("<= 10000", "<= 20000"));
  await page.reload();
});

test("two clicks on Deny deny one call, and the agent is told why", async () => {
  const first = await hold("First", 4002);
  const second = await hold("Second", 4003);
  await first.card.getByLabel("Reason to deny").fill("Not this month");
  const deny = first.card.getByRole("button", { name: "Deny" });
  const { x, y } = await deny.boundingBox();
  await page.mouse.click(x + 20, y + 20);
  await first.card.getByRole("status").getByText("Not this month").waitFor();
  await page.mouse.click(x + 20, y + 20);
  await page.locator("li.decision", { hasText: /Not this month.*payee = “First”/ }).waitFor();
  assert.deepEqual(queue().map((each) => each.approvalId), [second.id]);
  await look(page, "denied");
  const refusal = await agent.callTool({ name: "payments.transfer", arguments: { payee: "First", amount: 4002 } });
  assert.match(refusal.content[0].text, /Not this month/);
  site.run(["queue", "deny", second.id]);
});

test("what a person has typed outlasts another's verdict, and they are told why theirs was not done", async () => {
  const verdicts = [
    [["deny"], "Denied", /Not done: .*denied/],
    [["approve", "--as", "partner", "--passphrase-file", "passphrase"], "Approved by partner", /Not done: partner approved/],
  ];
  for (const [verdict, state, problem] of verdicts) {
    const { id, card } = await hold(`Raced by ${verdict[0]}`, 4004);
    await card.getByLabel("Passphrase").fill(PASSPHRASE);
    site.run(["queue", ...verdict, id]);
    await card.getByRole("status").getByText(state).waitFor();
    await card.getByRole("button", { name: "Approve once" }).click();
    await card.getByRole("alert").getByText(problem).waitFor();
    assert.equal(await card.getByLabel("Passphrase").inputValue(), PASSPHRASE);
  }
});

test("a model's text is readable and in order, and only what is suspect is marked", async () => {
  const persian = "می\u200cخواهم نامه\u200cها را بفرستم";
  const memo = `Dear Ann,\n\nPlease pay דוד 100, משה 200 today.\n${persian}\n<img src=x onerror="alert(1)">\u202Egnp.exe\n${"x".repeat(2500)}`;
  const { card } = await hold("Expert", 4005, memo);
  assert.equal(await card.getByRole("button", { name: "Approve once" }).count(), 0);
  await card.getByRole("link", { name: "Read the whole call" }).click();
  await card.getByRole("button", { name: "Approve once" }).waitFor();
  const text = await card.innerText();
  assert.ok(text.includes("Dear Ann,\nPlease pay") && text.includes(persian) && text.includes("x".repeat(2500)), text);
  assert.deepEqual(await card.locator("mark").allInnerTexts(), ["U+202E"]);
  assert.equal(await page.locator("img").count(), 0);
  assert.ok(!(await page.content()).includes("\u202E"));
  const places = await card.locator(".line", { hasText: "Please pay" }).evaluate((line) =>
    [...line.childNodes].map((node) => {
      const range = line.ownerDocument.createRange();
      range.selectNode(node);
      return [node.textContent, range.getBoundingClientRect().x];
    }),
  );
  const fromTheLeft = places.sort(([, a], [, b]) => a - b).map(([piece]) => piece);
  assert.deepEqual(fromTheLeft, ["Please pay ", "דוד", " 100, ", "משה", " 200 today."]);
  await page.setViewportSize({ width: 360, height: 740 });
  await look(page, "text");
  await page.setViewportSize(DESKTOP.viewport);
});

test("a decision shows the effects of a command", async () => {
  const shell = '[servers.firm.tools.exec]\neffects = [{ type = "shell", from = ["/command"] }]\n';
  site.compile(site.read("zkmcp/facts.toml") + shell, site.read("zkmcp/policy.cedar"));
  site.write("zkmcp/zkmcp.toml", `pins = "off"\n${site.read("zkmcp/zkmcp.toml")}`);
  const other = new Client({ name: "test", version: "1" });
  await other.connect(new StdioClientTransport({ ...site.wrap("firm", "coder"), stderr: "ignore" }));
  const { _meta } = await other.callTool({ name: "exec", arguments: { command: `cat ${site.path("deeds.log")}` } });
  await other.close();
  await page.goto(`${home}decisions/${_meta[ERROR].decisionId}`);
  assert.match(await page.locator("#effects").innerText(), /read\s+path .*deeds.log/);
  await look(page, "effects", { fullPage: true });
});

test("of 31 agents' budgets the fullest comes first, and the rest are a link away", async () => {
  site.compile(site.read("zkmcp/facts.toml"), site.read("zkmcp/policy.cedar").replaceAll('principal == Agent::"assistant"', "principal"));
  inLedger((ledger) => {
    const spend = ledger.prepare("INSERT INTO usage SELECT key, ?, max(time), unhex(?) FROM usage");
    for (let number = 10; number < 40; number++) {
      spend.run(`worker-${number}`, (number === 39 ? 25000 : number).toString(16).padStart(32, "0"));
    }
  });
  await page.goto(home);
  await page.locator(".budget:first-child", { hasText: /worker-39.*25000 of 20000, over/ }).waitFor();
  await page.getByRole("link", { name: "26 more of paid" }).click();
  await page.getByRole("heading", { name: "Budgets", level: 1 }).waitFor();
  await page.getByText("worker-10").waitFor();
  assert.equal(await page.locator(".budget").count(), 31);
});

test("a console that hangs or stops is told of in sight, with the next step", async () => {
  const notice = page.getByRole("alert").getByText(/does not answer.*run “zkmcp console” again/);
  await page.locator("footer").scrollIntoViewIfNeeded();
  running.kill("SIGSTOP");
  await notice.waitFor();
  assert.equal((await notice.boundingBox()).y, 0);
  await look(page, "hung");
  running.kill("SIGCONT");
  await notice.waitFor({ state: "hidden" });
  running.kill();
  await notice.waitFor();
});
