// snarkjs shares no code with zkMCP, and verifies an attestation's proofs from what `keys export` writes.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, test } from "node:test";
import { curves, groth16, r1cs } from "snarkjs";
import { Site, here } from "./site.js";

const site = new Site().withFirm();
const exported = (name) => JSON.parse(site.read(`out/${name}.json`));
const verifies = (inputs, proof) => groth16.verify(exported("attestation_key"), inputs, exported(`proof-${proof}`));

// Its worker threads would keep the process alive.
after(async () => (await curves.getCurveFromName("bn128")).terminate());

test("snarkjs accepts each proof of an attestation, and none for another leaf, part or goal", async () => {
  fs.copyFileSync(here("../../examples/claims/firm/daily-budget.cedar"), site.path("claim.cedar"));
  const attestation = site.run(["claim", "attest", "claim.cedar"]);
  site.write("attestation.jsonl", attestation);
  site.run(["keys", "export", "--out", "out", "--claim", "claim.cedar", "--proof", "attestation.jsonl"]);

  const proofs = attestation.trim().split("\n").length - 1;
  assert.ok(proofs >= 16);
  assert.equal(fs.existsSync(site.path(`out/proof-${proofs + 1}.json`)), false);
  for (let number = 1; number <= proofs; number += 1) {
    assert.equal(await verifies(exported(`public-${number}`), number), true, `proof ${number}`);
  }

  const inputs = exported("public-1");
  assert.equal(inputs.length, 139);
  for (const at of [0, 1, 2, 3, 130, 131, 138]) {
    assert.equal(await verifies(inputs.with(at, String(BigInt(inputs[at]) + 1n)), 1), false, `input ${at}`);
  }
});

test("snarkjs reads the exported circuit as the one in the manifest", async () => {
  const manifest = JSON.parse(fs.readFileSync(here("../../attestation/manifest.json"), "utf8"));
  const { nVars, nPubInputs, nConstraints } = await r1cs.info(site.path("out/attestation.r1cs"));
  assert.deepEqual([nVars, nPubInputs, nConstraints], [manifest.variables, 139, manifest.constraints]);
});
