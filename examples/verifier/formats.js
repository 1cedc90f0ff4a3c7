// The card and the receipt of docs/formats.md. What is invalid throws an Error that names the cause.
import { createHash, createPublicKey } from "node:crypto";
import { bn254 } from "@noble/curves/bn254.js";
import { ed25519 } from "@noble/curves/ed25519.js";
import { bytesToNumberBE, numberToBytesBE } from "@noble/curves/utils.js";
import { g1, g2, proofHolds } from "./groth16.js";

/** @type {(holds: unknown, cause: string) => void} */
export function must(holds, cause) {
  if (!holds) throw new Error(cause);
}

/** @type {(n: number) => Uint8Array} */
const u64 = (n) => numberToBytesBE(n, 8);

/** @type {(label: string, ...parts: (string | Uint8Array)[]) => Buffer} */
export function H(label, ...parts) {
  const hash = createHash("sha256");
  for (const part of [`zkmcp/1/${label}`, ...parts]) hash.update(u64(Buffer.byteLength(part))).update(part);
  return hash.digest();
}

/** @type {(value: any) => boolean} */
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @type {(value: any) => string} */
export function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const members = Object.keys(value).sort().map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`);
  return `{${members.join(",")}}`;
}

/** @type {(value: any, name: string, keys: string[], version?: number) => void} */
export function shape(value, name, keys, version = 1) {
  must(isObject(value), `${name} is not an object`);
  if (keys.includes("version")) must(value.version === version, `${name} has the unknown version ${JSON.stringify(value.version)}`);
  for (const key of Object.keys(value)) must(keys.includes(key), `${name} has the unknown key ${JSON.stringify(key)}`);
  for (const key of keys) must(Object.hasOwn(value, key), `${name} lacks ${key}`);
}

/** @type {(value: any, name: string, least: number, most?: number) => any[]} */
function list(value, name, least, most = least) {
  const count = least === most ? least : `${least} to ${most}`;
  must(Array.isArray(value) && value.length >= least && value.length <= most, `${name} is not a list of ${count}`);
  return value;
}

/** @type {(text: any, name: string) => Buffer} */
export function digest(text, name) {
  must(typeof text === "string" && /^0x[0-9a-f]{64}$/.test(text), `${name} is not a digest`);
  return Buffer.from(text.slice(2), "hex");
}

/** @type {(text: any, name: string) => Buffer} */
function element(text, name) {
  const bytes = digest(text, name);
  must(bytesToNumberBE(bytes) < bn254.fields.Fr.ORDER, `${name} is not an element`);
  return bytes;
}

/** @type {(text: any, name: string, length: number) => Buffer} */
function base64url(text, name, length) {
  // Node's decoder is lenient, so only text that survives the round trip is the one spelling.
  const bytes = Buffer.from(typeof text === "string" ? text : "", "base64url");
  must(bytes.length === length && bytes.toString("base64url") === text, `${name} is not ${length} bytes in base64url`);
  return bytes;
}

/** @type {(text: any, name: string, most: number) => Buffer} */
export function someBytes(text, name, most) {
  const { length } = Buffer.from(typeof text === "string" ? text : "", "base64url");
  must(length >= 1 && length <= most, `${name} is not 1 to ${most} bytes in base64url`);
  return base64url(text, name, length);
}

/** @type {(text: any, name: string) => string} */
export function time(text, name) {
  const spelt = typeof text === "string" && /^\d{4}-.{14}Z$/.test(text);
  must(spelt && new Date(text).toJSON() === text.replace("Z", ".000Z"), `${name} is not a time`);
  return text;
}

/** @type {(text: any, name: string, message: Buffer, key: Buffer) => void} */
function signature(text, name, message, key) {
  const bytes = base64url(text, name, 64);
  must(ed25519.verify(bytes, message, key, { zip215: false }), `${name} does not verify`);
  // noble multiplies by the cofactor, which hides a component of small order in the key or in R.
  for (const point of [key, bytes.subarray(0, 32)].map((point) => ed25519.Point.fromBytes(point))) {
    must(!point.is0() && point.isTorsionFree(), `${name} does not verify strictly`);
  }
}

/** @param {any} json */
function checkVerifyingKey(json) {
  shape(json, "verifyingKey", ["alpha", "beta", "gamma", "delta", "inputs"]);
  const alpha = base64url(json.alpha, "alpha", 32);
  const [beta, gamma, delta] = ["beta", "gamma", "delta"].map((name) => base64url(json[name], name, 64));
  const inputs = list(json.inputs, "inputs", 5).map((input) => base64url(input, "one of inputs", 32));
  const key = { alpha: g1(alpha), beta: g2(beta), gamma: g2(gamma), delta: g2(delta), inputs: inputs.map(g1) };
  must(![key.alpha, key.beta, key.gamma, key.delta].some((point) => point.is0()), "verifyingKey has a point at infinity");
  must(!key.gamma.equals(key.delta) && !key.gamma.equals(key.delta.negate()), "gamma is delta or its negative");
  return { key, keys: H("verifying-key", alpha, beta, gamma, delta, Buffer.concat(inputs)) };
}

/** @type {(value: any, name: string, most: number) => void} */
function names(value, name, most) {
  const texts = list(value, name, 0, most);
  must(texts.every((text) => typeof text === "string"), `${name} is not a list of names`);
  const ascends = texts.slice(1).every((text, i) => Buffer.compare(Buffer.from(texts[i]), Buffer.from(text)) < 0);
  must(ascends, `${name} is not in ascending order`);
}

/**
 * Returns what no two credentials may share: each key, however it is wrapped, and each passkey's id.
 * @param {any} person
 */
function checkPerson(person) {
  shape(person, "an approver", ["keys", "passkeys", "groups", "agents"]);
  names(person.groups, "groups", 64);
  names(person.agents, "agents", 1000);
  const keys = list(person.keys, "keys", 0, 16);
  for (const key of keys) base64url(key, "an approver's key", 32);
  const ofPasskeys = list(person.passkeys, "passkeys", 0, 16 - keys.length).flatMap((passkey) => {
    shape(passkey, "a passkey", ["id", "publicKey", "relyingParty"]);
    shape(passkey.relyingParty, "a relying party", ["origin", "id"]);
    someBytes(passkey.id, "a passkey's id", 1023);
    const key = createPublicKey({ key: someBytes(passkey.publicKey, "publicKey", 1100), type: "spki", format: "der" });
    const { x, y, n, e } = key.export({ format: "jwk" });
    return [[x, y, n, e].join(""), `id ${passkey.id}`];
  });
  return [...keys, ...ofPasskeys];
}

/** @param {any} card */
function checkApprovers({ version, approvers, unattended }) {
  must(isObject(approvers), "approvers is not an object");
  let people = Object.values(approvers);
  if (version === 1) {
    people = people.map((key) => ({ keys: [key], passkeys: [], groups: [], agents: [] }));
  } else {
    names(unattended, "unattended", 10000);
    const folded = new Set(Object.keys(approvers).map((name) => name.toLowerCase()));
    must(folded.size === list(people, "approvers", 0, 1000).length, "two approvers have one name, but for case");
  }
  const credentials = people.flatMap(checkPerson);
  must(new Set(credentials).size === credentials.length, "two approvers share a key");
}

/**
 * Returns what a receipt is checked against, and the fingerprints `owner` and `keys`.
 * @param {any} card
 */
export function checkCard(card) {
  const version = card?.version === 2 ? 2 : 1;
  shape(card, "the card", [
    "version", "serial", "circuit", "verifyingKey", "keysOrigin", "root", "parts", "floor",
    "normalizer", "gatewayKey", "ownerKey", "approvers", "signature", ...(version === 2 ? ["unattended"] : []),
  ], version);
  must(Number.isSafeInteger(card.serial) && card.serial >= 1, "serial is not a whole number above 0");
  must(Number.isSafeInteger(card.parts) && card.parts >= 1 && card.parts <= 16, "parts is not from 1 to 16");
  must(["local", "ceremony"].includes(card.keysOrigin?.kind), "keysOrigin is of no known kind");
  must(card.floor === null || Array.isArray(card.floor), "floor is neither null nor a list");
  checkApprovers(card);
  digest(card.circuit, "circuit");
  digest(card.normalizer, "normalizer");
  const root = bytesToNumberBE(element(card.root, "root"));
  const gatewayKey = base64url(card.gatewayKey, "gatewayKey", 32);
  const ownerKey = base64url(card.ownerKey, "ownerKey", 32);
  const { key, keys } = checkVerifyingKey(card.verifyingKey);

  const { signature: signed, ...body } = card;
  const commitment = H("card", canonical(body));
  signature(signed, "the card's signature", commitment, ownerKey);
  return { commitment, gatewayKey, root, parts: Number(card.parts), key, keys, owner: H("public-key", ownerKey) };
}

/**
 * @param {ReturnType<typeof checkCard>} card
 * @param {any} receipt
 */
export function checkReceipt(card, receipt) {
  shape(receipt, "the receipt", ["version", "policyCommitment", "executionCommitment", "nullifier", "issuedAt", "checks", "signature"]);
  must(digest(receipt.policyCommitment, "policyCommitment").equals(card.commitment), "the receipt is for another card");
  const checks = list(receipt.checks, "checks", 1, 256).map((check) => {
    shape(check, "a check", ["factsCommitment", "proofs"]);
    const proofs = list(check.proofs, "proofs", card.parts).map((proof) => base64url(proof, "a proof", 128));
    return { facts: element(check.factsCommitment, "factsCommitment"), proofs };
  });

  const d = H(
    "receipt",
    card.commitment,
    digest(receipt.executionCommitment, "executionCommitment"),
    digest(receipt.nullifier, "nullifier"),
    time(receipt.issuedAt, "issuedAt"),
    Buffer.concat(checks.map((check) => check.facts)),
  );
  signature(receipt.signature, "the receipt's signature", d, card.gatewayKey);

  for (const [i, { facts, proofs }] of checks.entries()) {
    const binding = bytesToNumberBE(H("binding", d, u64(i + 1)).subarray(1));
    for (const [p, proof] of proofs.entries()) {
      const inputs = [card.root, bytesToNumberBE(facts), binding, BigInt(p + 1)];
      must(proofHolds(card.key, proof, inputs), `the proof of check ${i + 1}, part ${p + 1} does not verify`);
    }
  }
}
