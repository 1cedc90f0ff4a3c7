// Prints receipt/vectors.json: a card of version 2, and warrants under it. It follows docs/formats.md with Node's own
// cryptography, so that the vectors test zkMCP against other code. Each run makes new passkeys.
import { createHash, createPrivateKey, generateKeyPairSync, randomBytes, sign } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { H, canonical } from "../../examples/verifier/formats.js";

const relyingParty = { origin: "https://mcp.firm.example", id: "mcp.firm.example" };
const call = { server: "firm", method: "tools/call", name: "pay", arguments: { amount: 4500, memo: "Gebühr" } };
const agent = "assistant";
const expires = "2026-12-25T16:35:00Z";

/** @type {(bytes: Buffer) => string} */
const hex = (bytes) => `0x${bytes.toString("hex")}`;

/** @type {(data: string | Buffer) => Buffer} */
const sha256 = (data) => createHash("sha256").update(data).digest();

/** @param {import("node:crypto").KeyPairKeyObjectResult} pair */
function authenticator({ publicKey, privateKey }) {
  const id = randomBytes(16);
  const der = publicKey.export({ type: "spki", format: "der" });
  const digits = H("passkey", id, der, relyingParty.origin, relyingParty.id).toString("hex").slice(0, 24);
  return {
    privateKey,
    fingerprint: digits.match(/..../g)?.join("-"),
    passkey: { id: id.toString("base64url"), publicKey: der.toString("base64url"), relyingParty },
  };
}

const phones = {
  ann: authenticator(generateKeyPairSync("ec", { namedCurve: "P-256" })),
  bob: authenticator(generateKeyPairSync("ed25519")),
  cy: authenticator(generateKeyPairSync("rsa", { modulusLength: 2048 })),
};

/**
 * @param {keyof typeof phones} name
 * @param {{ client?: object, flags?: number, site?: string, approver?: string, members?: object }} [wrong]
 */
function warrant(name, { client = {}, flags = 0b101, site = relyingParty.id, approver = name, members = {} } = {}) {
  const { privateKey, passkey } = phones[name];
  const id = randomBytes(32);
  const digest = H("call", canonical(call));
  const challenge = H("passkey-warrant", id, agent, digest, expires, approver).toString("base64url");
  const clientData = JSON.stringify({ type: "webauthn.get", challenge, origin: relyingParty.origin, ...client });
  const authenticatorData = Buffer.concat([sha256(site), Buffer.from([flags, 0, 0, 0, 1])]);
  const hash = privateKey.asymmetricKeyType === "ed25519" ? null : "sha256";
  const assertion = {
    credential: passkey.id,
    authenticatorData: authenticatorData.toString("base64url"),
    clientData: Buffer.from(clientData).toString("base64url"),
    signature: sign(hash, Buffer.concat([authenticatorData, sha256(clientData)]), privateKey).toString("base64url"),
  };
  return { version: 2, id: hex(id), agent, call: hex(digest), expires, approver, assertion, ...members };
}

const first = JSON.parse(readFileSync(join(import.meta.dirname, "../../keys/vectors.json"), "utf8"));
const owner = createPrivateKey({
  format: "jwk",
  key: { kty: "OKP", crv: "Ed25519", x: first.card.ownerKey, d: H("vectors", "owner").toString("base64url") },
});

/** @param {(card: any) => unknown} change */
function card(change) {
  const body = structuredClone(first.card);
  delete body.signature;
  body.version = 2;
  body.unattended = ["nightly"];
  body.approvers = {
    ann: { keys: [], passkeys: [phones.ann.passkey], groups: ["finance"], agents: [agent] },
    bob: { keys: [], passkeys: [phones.bob.passkey], groups: ["finance", "legal"], agents: [] },
    cy: { keys: [], passkeys: [phones.cy.passkey], groups: ["legal"], agents: [] },
    partner: { keys: [first.card.approvers.partner], passkeys: [], groups: [], agents: [] },
  };
  change(body);
  return { ...body, signature: sign(null, H("card", canonical(body)), owner).toString("base64url") };
}

const names = /** @type {const} */ (["ann", "bob", "cy"]);
const warrants = names.map((name) => warrant(name));
const bobsBareKey = Buffer.from(phones.bob.passkey.publicKey, "base64url").subarray(-32).toString("base64url");

const vectors = {
  about: "The owner's key is made from a public seed. Never trust this card.",
  card: card(() => {}),
  fingerprints: names.map((name) => phones[name].fingerprint),
  agent,
  call,
  time: "2026-12-25T16:29:35Z",
  warrants,
  nullifiers: warrants.map(({ approver, id }) => hex(H("passkey-warrant-nullifier", approver, Buffer.from(id.slice(2), "hex")))),
  approvedBy: { finance: 1, legal: 2 },
  badWarrants: {
    "another challenge": warrant("ann", { members: { expires: "2026-12-25T16:36:00Z" } }),
    "another type": warrant("ann", { client: { type: "webauthn.create" } }),
    "another origin": warrant("bob", { client: { origin: "https://firm.example" } }),
    "in a frame": warrant("bob", { client: { crossOrigin: true } }),
    "another relying party": warrant("cy", { site: "firm.example" }),
    "no user presence": warrant("cy", { flags: 0b100 }),
    "no user verification": warrant("ann", { flags: 0b001 }),
    "another person's passkey": warrant("ann", { approver: "bob" }),
    "another's signature": { ...warrants[2], assertion: { ...warrants[2].assertion, signature: warrant("cy").assertion.signature } },
    "version 1": warrant("ann", { members: { version: 1 } }),
  },
  badCards: {
    "one passkey for two people": card((body) => body.approvers.cy.passkeys.push({ ...phones.ann.passkey, id: "AQ" })),
    "one person's passkey as another's key": card((body) => body.approvers.cy.keys.push(bobsBareKey)),
    "names that differ only by case": card((body) => (body.approvers.Ann = { keys: [], passkeys: [], groups: [], agents: [] })),
    "groups out of order": card((body) => body.approvers.bob.groups.reverse()),
    "no unattended": card((body) => delete body.unattended),
    "version 1": card((body) => (body.version = 1)),
  },
};
console.log(JSON.stringify(vectors, null, 2));
