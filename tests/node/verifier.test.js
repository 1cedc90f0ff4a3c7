// The example verifier shares no code with zkMCP, so its verdicts on the vectors test docs/formats.md too.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { checkCard } from "../../examples/verifier/formats.js";
import { approvedBy, checkWarrant } from "../../examples/verifier/warrants.js";

const root = join(import.meta.dirname, "../..");
const { card, receipt, badReceipts, owner, keys } = JSON.parse(readFileSync(join(root, "keys/vectors.json"), "utf8"));
const directory = mkdtempSync(join(tmpdir(), "zkmcp-verifier-"));
const [cardPath, receiptPath] = ["card.json", "receipt.json"].map((name) => join(directory, name));
after(() => rmSync(directory, { recursive: true }));

const run = (...args) => spawnSync(process.execPath, [join(root, "examples/verifier/verify.js"), ...args], { encoding: "utf8" });

function verify(card, receipt, spell = JSON.stringify) {
  writeFileSync(cardPath, spell(card));
  writeFileSync(receiptPath, spell(receipt));
  return run(cardPath, receiptPath);
}

function assertFails({ status, stdout, stderr }, code, cause) {
  assert.deepEqual({ status, stdout }, { status: code, stdout: "" }, stderr);
  assert.match(stderr, cause);
}

// The signature does not cover the proofs, so it still holds.
function withLastProof(change) {
  const changed = structuredClone(receipt);
  const { proofs } = changed.checks.at(-1);
  const proof = Buffer.from(proofs.pop(), "base64url");
  change(proof);
  proofs.push(proof.toString("base64url"));
  return changed;
}

test("the good receipt is valid, under the expected fingerprints", () => {
  const { status, stdout, stderr } = verify(card, receipt);
  assert.equal(status, 0, stderr);
  assert.match(stdout, new RegExp(`owner +${owner}\n +keys +${keys}\n`));
});

test("so is an MCP result that holds it, with a BOM and CRLF", () => {
  const result = { content: [], _meta: { "io.zkmcp/authorization-receipt": receipt } };
  const { status, stderr } = verify(card, result, (json) => `\ufeff${JSON.stringify(json, null, 2).replaceAll("\n", "\r\n")}`);
  assert.equal(status, 0, stderr);
});

for (const [name, bad] of Object.entries(badReceipts)) {
  test(`a bad receipt is invalid: ${name}`, () => assertFails(verify(card, bad), 1, /^Invalid: /));
}

test("a swapped proof is refused by the proof check itself", () => {
  for (const name of ["another check's proof", "another part's proof"]) {
    assertFails(verify(card, badReceipts[name]), 1, /the proof of check 1, part 1 does not verify/);
  }
});

const lastProofFails = new RegExp(`the proof of check ${receipt.checks.length}, part ${card.parts} does not verify`);
const spoiltProofs = [
  ["A negated", (proof) => (proof[31] ^= 0x80), lastProofFails],
  ["A at infinity", (proof) => (proof.fill(0, 0, 32)[31] = 0x40), lastProofFails],
  ["infinity with an x", (proof) => (proof[31] = (proof[31] & 0x3f) | 0x40), /misspelt/],
  ["an x that is not reduced", (proof) => (proof[31] = 0x3f), /misspelt/],
  ["A off the curve, at x = 0", (proof) => proof.fill(0, 0, 32), /off its curve/],
  ["B on the curve but outside the subgroup, at x = 1", (proof) => (proof.fill(0, 32, 96)[32] = 1), /outside the subgroup/],
];
for (const [name, change, cause] of spoiltProofs) {
  test(`the last proof is invalid with ${name}`, () => assertFails(verify(card, withLastProof(change)), 1, cause));
}

test("a padded signature is invalid", () => {
  assertFails(verify(card, { ...receipt, signature: `${receipt.signature}==` }), 1, /not 64 bytes in base64url/);
});

test("a changed card is invalid", () => {
  const verifyingKey = { ...card.verifyingKey, delta: card.verifyingKey.gamma };
  assertFails(verify({ ...card, serial: card.serial + 1 }, receipt), 1, /the card's signature does not verify/);
  assertFails(verify({ ...card, note: 1 }, receipt), 1, /the card has the unknown key "note"/);
  assertFails(verify({ ...card, verifyingKey }, receipt), 1, /gamma is delta/);
});

test("wrong usage and unreadable files exit with 2", () => {
  assertFails(run(), 2, /^Usage/);
  assertFails(run(join(directory, "absent.json"), receiptPath), 2, /^Cannot read/);
  assertFails(verify(card, receipt, () => "{"), 2, /^Cannot read/);
});

const team = JSON.parse(readFileSync(join(root, "receipt/vectors.json"), "utf8"));
const use = { agent: team.agent, call: team.call, at: team.time };

test("a card of version 2 is taken, and each passkey's warrant holds and counts as the vectors say", () => {
  assert.equal(`0x${checkCard(team.card).owner.toString("hex")}`, owner);
  const nullifiers = team.warrants.map((warrant) => `0x${checkWarrant(team.card, warrant, use).toString("hex")}`);
  assert.deepEqual(nullifiers, team.nullifiers);
  const opening = { approvers: ["ann", "bob", "cy"], declared: ["finance", "legal"] };
  assert.deepEqual(approvedBy(team.card, { ...opening, agent: team.agent }), team.approvedBy);
  assert.deepEqual(approvedBy(team.card, { ...opening, agent: "unknown" }), {});
});

test("no bad warrant holds, and no bad card is taken", () => {
  for (const [name, bad] of Object.entries(team.badWarrants)) assert.throws(() => checkWarrant(team.card, bad, use), Error, name);
  for (const [name, bad] of Object.entries(team.badCards)) assert.throws(() => checkCard(bad), Error, name);
});
