#!/usr/bin/env node
// Runs the program that came in this platform's package. Clients' entries name a copy of that program, and so start no Node.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import os from "node:os";

const PACKAGE = `@zkmcp/${process.platform}-${process.arch}`;

/**
 * The status is 2, with which a hook blocks its call.
 * @param {string} why
 * @returns {never}
 */
function fail(why) {
  console.error(`zkmcp: ${why}`);
  process.exit(2);
}

/** @returns {string} */
function program() {
  try {
    return createRequire(import.meta.url).resolve(`${PACKAGE}/zkmcp`);
  } catch {
    return fail(
      `${PACKAGE}, which has the program, is not installed. Install it too, and do not omit optional dependencies. ` +
        "There are packages for Linux with glibc and for macOS, on x86-64 and Arm. Elsewhere, use `cargo install`.",
    );
  }
}

const child = spawn(program(), process.argv.slice(2), { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGHUP", "SIGINT", "SIGTERM"])) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => fail(`the program did not start: ${error.message}`));
child.on("exit", (status, signal) => process.exit(signal ? 128 + os.constants.signals[signal] : status));
