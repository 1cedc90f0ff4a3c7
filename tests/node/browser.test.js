// The console, in Chromium. With SCREENSHOTS set to a folder, it saves what it saw there.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { DatabaseSync } from "node:sqlite";
import test, { after } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { chromium } from "playwright-core";
import { ERROR, RECEIPT, Site, ZKMCP, start, stopAll } from "./site.js";

const PASSPHRASE = "correct horse battery";
const site = new Site().withFirm();
site.write("passphrase", PASSPHRASE);
site.run(["approver", "add", "partner", "--passphrase-file", "passphrase"]);

const agent = new Client({ name: "test", version: "1" });
await agent.connect(new StdioClientTransport({ ...site.wrap("firm", "assistant"), stderr: "ignore" }));
const call = async (name, args) => (await agent.callTool({ name, arguments: args }))._meta;
const pay = (payee, amount, memo) => call("payments.transfer", { payee, amount, memo });

const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
const page = await browser.newPage({ viewport: { width: 1180, height: 860 } });
const complaints = [];
page.on("pageerror", (error) => complaints.push(error.message));
page.on("console", (message) => /Content.Security/.test(message.text()) && complaints.push(message.text()));
const { found: link } = await start([ZKMCP, "console"], { env: site.env }, /^(http\S+)/);
after(async () => {
  await Promise.all([browser.close(), agent.close(), stopAll()]);
  assert.deepEqual(complaints, []);
});

async function look(name, options = {}) {
  assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), `${name} is wider than its window`);
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, ...options });
}

test("the link lets one browser in", async () => {
  await page.goto(link);
  await page.getByText("No call is waiting.").waitFor();
  await look("empty");
  const other = await browser.newPage();
  for (const address of [link, page.url()]) assert.equal((await other.goto(address)).status(), 403);
  await other.close();
});

test("decisions, their reasons, budgets and charts appear without a reload", async () => {
  // The charts need calls in many minutes, so the ledger's list is dated back a minute at a time.
  const ledger = new DatabaseSync(site.path("zkmcp/state/ledger.sqlite"));
  ledger.exec("PRAGMA busy_timeout = 10000");
  for (let ago = 28; ago > 0; ago--) {
    for (let n = 0; n < (ago * 7) % 5 + 1; n++) await call("documents.read", { matterId: (ago + n) % 6 ? "matter-17" : "matter-99" });
    ledger.exec("UPDATE decisions SET time = time - 60");
  }
  ledger.close();
  await pay("Court Reporters Ltd", 2750);
  await call("email.send", { to: "ann@firm.example", bcc: "leak@other.example", subject: "Draft brief" });
  await pay("District Court", 8000);
  await pay("Expert Witness LLP", 4500, "Report for matter 17");
  await page.getByText("It needs 1 approval.").waitFor();
  await page.locator("#decisions li", { hasText: "with 1 approval it is permitted by" }).waitFor();
  const decisions = await page.locator("#decisions").innerText();
  assert.match(decisions, /the floor says: never allow firm\/payments.transfer/);
  assert.match(decisions, /no permit holds, on address = "leak@other.example"/);
  assert.deepEqual(await page.locator("progress").evaluate((bar) => [bar.value, bar.max]), [2750, 10000]);
  assert.ok((await page.locator("#calls rect.denied").count()) > 5 && (await page.locator("#latency rect.median").count()) > 20);
  await look("console");
  await page.setViewportSize({ width: 360, height: 740 });
  await page.emulateMedia({ colorScheme: "dark" });
  await look("phone");
});

test("a call is approved by keyboard alone, and typing outlasts an update", async () => {
  const typeAndSend = async (text) => {
    await page.keyboard.type(text);
    await page.keyboard.press("Enter");
  };
  for (let stop = 0; stop < 3; stop++) await page.keyboard.press("Tab");
  await typeAndSend("a guess");
  await page.getByRole("alert").getByText("the passphrase is wrong").waitFor();
  await page.keyboard.type(PASSPHRASE.slice(0, 7));
  await pay("Another", 4001);
  await page.getByText('payee = "Another"').first().waitFor();
  await typeAndSend(PASSPHRASE.slice(7));
  await page.getByRole("status").getByText("Approved by partner").waitFor();
  assert.ok((await pay("Expert Witness LLP", 4500, "Report for matter 17"))[RECEIPT]);
  await page.getByText("7250 of 10000").waitFor();
  await page.getByText("signed by partner").waitFor();
});

test("a model's text stays text, and a denial reaches the agent", async () => {
  await page.getByRole("button", { name: "Deny" }).click();
  await page.getByText("No call is waiting.").waitFor();
  // The next payment would not fit into what is left of the day's budget.
  site.compile(site.read("zkmcp/facts.toml"), site.read("zkmcp/policy.cedar").replace("<= 10000", "<= 20000"));
  const hostile = ['<img src=x onerror="alert(1)">\u202Egnp.exe', 4002, "x".repeat(1500)];
  await pay(...hostile);
  await page.locator("article", { hasText: '<img src=x onerror=\\"alert(1)\\">\\u{202e}gnp.exe' }).waitFor();
  assert.equal(await page.locator("img").count(), 0);
  assert.ok(!(await page.content()).includes("\u202E"));
  await look("hostile", { fullPage: true });
  await page.getByRole("button", { name: "Deny" }).press("Enter");
  await page.getByText("No call is waiting.").waitFor();
  assert.equal((await pay(...hostile))[ERROR].code, "approval.DECLINED");
});

test("the page says when it is out of date", async () => {
  await stopAll();
  await page.getByRole("alert").getByText("does not answer").waitFor();
});
