// The ceremony of docs/keys.md, with that page's own commands, and the keys that `keys import` must refuse.
// It takes minutes, so `.ci/release` runs it.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { powersOfTau } from "./powers.js";
import { Site, ZKMCP, here } from "./site.js";

const sites = { operator: new Site().withFirm(), auditor: new Site() };
const { operator, auditor } = sites;
const PATH = [path.dirname(ZKMCP), here("node_modules/.bin"), process.env.PATH].join(path.delimiter);
const blocks = [...fs.readFileSync(here("../../docs/keys.md"), "utf8").matchAll(/```sh\n# (\w+)\n(.*?)```/gs)];

// Each line gets the entropy that snarkjs may ask for.
function shell(site, lines) {
  const run = (line) => {
    const options = { cwd: site.root, env: { ...site.env, PATH }, input: `${randomUUID()}\n`, encoding: "utf8" };
    const { status, stdout, stderr } = spawnSync("sh", ["-c", line], options);
    assert.equal(status, 0, `${line}\n${stdout}${stderr}`);
    return stdout;
  };
  return lines.trim().split("\n").map(run).join("");
}

// The fingerprints that the auditor has computed so far, by the names that the page gives them.
const fingerprints = {};
const fingerprintIn = (output) => output.match(/verify --keys` it is (0x\w+)/)[1];

function nextBlock() {
  const [, who, lines] = blocks.shift();
  return shell(sites[who], lines.replace(/\w*FINGERPRINT/g, (name) => fingerprints[name]));
}

const send = (from, name, to) => fs.copyFileSync(from.path(name), to.path(path.basename(name)));

test("an operator and an auditor make keys, and the auditor pins them for a receipt", async () => {
  operator.write("powers.ptau", await powersOfTau());
  send(operator, "powers.ptau", auditor);
  nextBlock();
  send(operator, "1.zkey", auditor);
  const seen = nextBlock();
  const ownHash = seen.match(/Contribution Hash:((?:\s+[0-9a-f]{8}){16})/)[1].replace(/\s/g, "");
  assert.match(seen, /ZKey Ok!/);
  send(auditor, "2.zkey", operator);
  assert.match(nextBlock(), /ZKey Ok!.*Card 2 has them/s);

  const mail = JSON.stringify({ to: "ann@firm.example, bob@firm.example", subject: "Keys" });
  auditor.write("result.json", operator.run(["call", "--server", "firm", "--agent", "assistant", "--tool", "email.send", "--arguments", mail]));
  send(operator, "zkmcp/card.json", auditor);
  fingerprints.FINGERPRINT = fingerprintIn(seen);
  const verdict = nextBlock();
  assert.ok(verdict.includes(`Contribution 2: ${ownHash}, named "auditor"`), verdict);
});

test("they make the keys for attestations from the same powers of tau, and the auditor pins those too", () => {
  operator.write("claim.cedar", fs.readFileSync(here("../../examples/claims/firm/daily-budget.cedar")));
  nextBlock();
  send(operator, "attestation-1.zkey", auditor);
  const seen = nextBlock();
  assert.match(seen, /ZKey Ok!.*The attestation's circuit/s);
  fingerprints.ATTESTATION_FINGERPRINT = fingerprintIn(seen);
  send(auditor, "attestation-2.zkey", operator);
  assert.match(nextBlock(), /ZKey Ok!.*The keys for attestations are now/s);
  assert.equal(operator.read("zkmcp/card.json"), auditor.read("card.json"));
  send(operator, "claim.cedar", auditor);
  send(operator, "attestation.jsonl", auditor);
  assert.match(nextBlock(), /Its keys are pinned/);
});

test("snarkjs accepts a receipt's proof and an attestation's under those keys", () => {
  assert.match(nextBlock(), /OK!/);
  assert.match(nextBlock(), /OK!/);
  assert.deepEqual(blocks, []);

  const verify = (inputs, proof) => shell(auditor, `snarkjs groth16 verify proofs/verification_key.json proofs/public-${inputs}.json proofs/proof-${proof}.json`);
  assert.match(verify(2, 2), /OK!/);
  assert.throws(() => verify(1, 2), /Invalid proof/);
  for (const [zkey, exported] of [
    ["2.zkey", "proofs/verification_key.json"],
    ["attestation-2.zkey", "attested/attestation_key.json"],
  ]) {
    shell(auditor, `snarkjs zkey export verificationkey ${zkey} theirs.json`);
    const [ours, theirs] = [exported, "theirs.json"].map((name) => JSON.parse(auditor.read(name)));
    assert.deepEqual({ ...ours, vk_alphabeta_12: theirs.vk_alphabeta_12 }, theirs);
  }
  operator.run(["keys", "check"]);
});

const Q = 21888242871839275222246405745257275088696311157297823662689037894645226208583n;

// A point of the twist that is outside G2: its x is 1. The coordinates are in little-endian Montgomery form.
const OUTSIDE = Buffer.concat(
  [
    1n,
    0n,
    18278151005453108793778860132295291098363647455926340152056652516292830556603n,
    5912654199736721486680175016176231956195085055698687135131307249486702594212n,
  ].map((value) => Buffer.from(((value << 256n) % Q).toString(16).padStart(64, "0"), "hex").reverse()),
);

test("a bad key is refused with its cause, and the keys in force stay", () => {
  const good = fs.readFileSync(operator.path("2.zkey"));
  const starts = {};
  for (let at = 12; at < good.length; at += 12 + Number(good.readBigUInt64LE(at + 4))) starts[good.readUInt32LE(at)] = at + 12;
  const edited = (at, bytes) => Buffer.concat([good.subarray(0, at), Buffer.from(bytes), good.subarray(at + bytes.length)]);
  const flipped = (at) => edited(at, [good[at] ^ 1]);
  const huge = [255, 255, 255, 127];
  shell(operator, "snarkjs zkey beacon 0.zkey beacon.zkey 0102030405060708 10");
  const inForce = () => ["card.json", "keys/verifying.json", "keys/attestation.json"].map((name) => operator.read(`zkmcp/${name}`));
  const before = inForce();
  for (const [bytes, cause] of [
    [fs.readFileSync(operator.path("0.zkey")), /no secret contribution/],
    [fs.readFileSync(operator.path("beacon.zkey")), /no secret contribution/],
    [fs.readFileSync(operator.path("circuit.r1cs")), /not a Groth16 .zkey/],
    [fs.readFileSync(operator.path("attestation-0.zkey")), /no secret contribution/],
    [good.subarray(0, good.length - 1), /cut short/],
    [good.subarray(0, 20), /cut short/],
    [edited(starts[5] - 8, [...huge, ...huge]), /cut short/],
    [flipped(starts[2] + 4), /another curve/],
    [edited(starts[2] + 72, huge), /another circuit/],
    [edited(starts[4], huge), /another circuit/],
    [flipped(starts[4] + 4 + 44 * 1000 + 12), /another circuit/],
    [flipped(starts[9] + 64 * 8191), /a point of H/],
    [edited(starts[7], OUTSIDE), /a point of B in G2/],
    [edited(starts[9], good.subarray(starts[9] + 64, starts[9] + 128)), /does not verify/],
    [edited(starts[10] + 64, huge), /10,000 contributions/],
    [flipped(starts[10]), /does not follow/],
  ]) {
    operator.write("bad.zkey", bytes);
    const { status, stderr } = spawnSync(ZKMCP, ["keys", "import", operator.path("bad.zkey")], { env: operator.env, encoding: "utf8" });
    assert.match(stderr, cause);
    assert.equal(status, 1);
  }
  assert.deepEqual(inForce(), before);
});
