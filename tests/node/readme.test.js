// The README's tour and the walk-throughs, with their own commands.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { Site, ZKMCP, here } from "./site.js";

const page = (name) => fs.readFileSync(here(`../../${name}`), "utf8");

// Runs them as a new user, with an empty home.
function follow(commands) {
  const site = new Site();
  // It stands in for the download, and starts the pinned version of the package that it is asked for.
  site.write("bin/npx", `#!/bin/sh\npackage=$2; shift 2\nexec node "${here("node_modules")}/$package/dist/index.js" "$@"\n`);
  fs.chmodSync(site.path("bin/npx"), 0o755);
  const PATH = [site.path("bin"), path.dirname(ZKMCP), process.env.PATH].join(path.delimiter);
  const options = { cwd: here("../.."), env: { PATH, HOME: site.root }, encoding: "utf8", timeout: 300_000 };
  const { status, stdout, stderr } = spawnSync("sh", ["-c", commands], options);
  assert.equal(status, 0, stdout + stderr);
  return { site, stdout };
}

test("a new user sees one write land with a receipt that verifies, and another denied", () => {
  const { site, stdout } = follow(page("README.md").match(/five minutes.*?```sh\n(.*?)```/s)[1]);
  assert.equal(site.read("zkmcp-tour/repo/src/hello.txt"), "hi");
  assert.match(stdout, /policy\.AUTHORIZATION_DENIED/);
  assert.equal(fs.existsSync(site.path("zkmcp-tour/repo/README.md")), false);
});

test("a new user guards an agent's files, serves a team, and audits the ledger", () => {
  const blocks = [...page("docs/walkthroughs.md").matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block);
  const { site, stdout } = follow(["set -e; trap 'kill $! 2>/dev/null || :' EXIT", ...blocks].join("\n"));
  assert.deepEqual(fs.readdirSync(site.path("zkmcp-jobs/repo"), { recursive: true }).sort(), [".env", ".mcp.json", "src", "src/ann.rs", "src/lib.rs", "src/main.rs"]);
  assert.match(stdout, /allowed +ann files\/write_file\n.*denied +bob files\/write_file/);
  assert.match(site.read("zkmcp-jobs/audit/report.html"), /write_file/);
  assert.match(stdout, /Of 4 calls that ran, 2 are proved to have kept to your rule\.\s+2 calls ran unenforced/);
});
