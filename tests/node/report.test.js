// The auditor's report, in Chromium. With SCREENSHOTS set to a folder, it saves what it saw there, and a PDF.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import test, { after } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { chromium } from "playwright-core";
import { Site } from "./site.js";

const HOSTILE = "<img src=x onerror=alert(1)>\u202Etxt.exe";
const site = new Site().withFirm();
const agent = new Client({ name: "test", version: "1" });
await agent.connect(new StdioClientTransport({ ...site.wrap("firm", "assistant"), stderr: "ignore" }));
const call = (name, args) => agent.callTool({ name, arguments: args });
const paid = await call("payments.transfer", { payee: "Court Reporters Ltd", amount: 2750, memo: HOSTILE });
await call("documents.read", { matterId: "matter-17" });
await call("payments.transfer", { payee: "Expert Witnesses LLP", amount: 4500 });
await call("email.send", { body: "x".repeat(30_000), subject: "The offer", to: "leak@other.example" });
await agent.close();

site.write("receipts.json", JSON.stringify(paid));
site.write("ledger.jsonl", site.run(["ledger", "export"]));
site.write("kept.txt", site.run(["ledger", "checkpoint"]));
const sample = ["--sample", "4", "--seed", "the auditor's words", "--checkpoint", "kept.txt"];
site.write("sample.jsonl", site.run(["ledger", "disclose", ...sample]));
const verify = ["verify", "--card", "zkmcp/card.json", "--ledger", "ledger.jsonl", "--report", "report.html"];

const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
const page = await browser.newPage();
const complaints = [];
page.on("console", (message) => complaints.push(message.text()));
page.on("request", (request) => request.isNavigationRequest() || complaints.push(request.url()));
after(async () => {
  await browser.close();
  assert.deepEqual(complaints, []);
});

async function look(name, width) {
  await page.setViewportSize({ width, height: 800 });
  await page.goto(`file://${site.path("report.html")}`);
  assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), `${name} is wider than its window`);
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/report-${name}.png`, fullPage: true });
}

const style = (selector, property) => page.evaluate(`getComputedStyle(document.querySelector("${selector}")).${property}`);

test("the verdict and its warning come first, then the questions, and the counts add up", async () => {
  site.run([...verify, "--opening", "sample.jsonl", ...sample, "receipts.json"]);
  await look("desk", 1000);
  assert.match(await page.locator("h1").innerText(), /^VALID: a ledger .* with 1 warning$/);
  assert.match(await page.locator(".verdict .warnings").innerText(), /not pinned/);
  assert.deepEqual(await page.locator(".reply").allInnerTexts(), ["Yes", "Yes", ...Array(5).fill("Not checked"), "Yes"]);
  assert.equal(await page.locator(".unchecked .ask").count(), 5);

  const ledger = page.locator(".details", { hasText: "What the ledger holds" });
  const sum = async (depth) => (await ledger.locator(`.depth${depth} dd`).allInnerTexts()).reduce((all, one) => all + Number(one), 0);
  assert.equal(await sum(1), await sum(0));
  assert.equal(await sum(2), 4);
});

test("an opened call's arguments are text, and a long one hides no other", async () => {
  assert.deepEqual([await page.locator("section").count(), await page.locator("img").count()], [4, 0]);
  assert.match(await page.locator("section.denied").innerText(), /The offer[^]*leak@other\.example/);
  assert.ok(!(await page.content()).includes("\u202E"));
});

test("it fits a phone, in light and in dark", async () => {
  await look("phone", 360);
  await page.emulateMedia({ colorScheme: "dark" });
  await look("dark", 360);
});

test("it prints dark on white, with a chart that needs no background", async () => {
  await page.emulateMedia({ media: "print", colorScheme: "dark" });
  assert.equal(await style("body", "backgroundColor"), "rgb(255, 255, 255)");
  assert.equal(await style("h1", "color"), "rgb(125, 78, 0)");
  assert.equal(await style("rect.allowed", "fill"), "rgb(0, 114, 178)");
  const path = process.env.SCREENSHOTS && `${process.env.SCREENSHOTS}/report.pdf`;
  const pdf = await page.pdf({ path, format: "A4", printBackground: false });
  assert.ok(pdf.toString("latin1").match(/\/Type \/Page\b/g).length <= 5);
});

test("a damaged ledger's page says where checking stopped, and vouches for nothing", async () => {
  site.write("ledger.jsonl", site.read("ledger.jsonl").replace('"denied"', '"unenforced"'));
  assert.throws(() => site.run([...verify, "receipts.json"]), { status: 1 });
  await page.emulateMedia({ media: "screen", colorScheme: "light" });
  await look("invalid", 1000);
  assert.match(await page.locator(".verdict").innerText(), /^INVALID: .*checking stopped there[^]*it was changed/);
  assert.deepEqual([await page.locator(".yes").count(), await page.locator("svg").count()], [0, 0]);
});
