// Chromium, for the tests of pages. With SCREENSHOTS set to a folder, they save what they saw there.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

export const DESKTOP = { viewport: { width: 1180, height: 860 } };
export const PHONE = { viewport: { width: 360, height: 740 }, deviceScaleFactor: 2, isMobile: true, hasTouch: true };

export class Browser {
  // Errors of a script, and whatever the content security policy stopped.
  complaints = [];

  async launch(args = []) {
    const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
    this.chromium = await chromium.launch({ executablePath, args: ["--disable-quic", ...args] });
    return this;
  }

  // A page with cookies of its own.
  async open(options) {
    const page = await this.chromium.newPage(options);
    // Unlocking a key takes long on a busy machine.
    page.setDefaultTimeout(90_000);
    page.on("pageerror", (error) => this.complaints.push(error.message));
    page.on("console", (message) => /Content.Security/.test(message.text()) && this.complaints.push(message.text()));
    return page;
  }

  async close() {
    await this.chromium.close();
    assert.deepEqual(this.complaints, []);
  }
}

export async function look(page, name, options = {}) {
  const width = await page.evaluate("document.documentElement.scrollWidth");
  assert.ok(width <= page.viewportSize().width, `${name} is wider than its window`);
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, ...options });
}

// Follows a link on the page of another site, as a person does from a chat or a mailbox.
export async function followFromElsewhere(page, link) {
  await page.goto(`data:text/html,<a href="${encodeURIComponent(link)}">link</a>`);
  await page.getByRole("link").click();
}
