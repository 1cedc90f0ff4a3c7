// A passkey's warrant, and what approvals count for. What is invalid throws an Error that names the cause.
import { createHash, createPublicKey, verify } from "node:crypto";
import { H, canonical, digest, must, shape, someBytes, time } from "./formats.js";

const [USER_PRESENT, USER_VERIFIED, BACKUP_ELIGIBLE, BACKED_UP] = [1, 4, 8, 16];
const DAY = 24 * 60 * 60 * 1000;

/** @type {(data: string | Buffer) => Buffer} */
const sha256 = (data) => createHash("sha256").update(data).digest();

/** @type {(assertion: any, passkey: any, challenge: Buffer) => void} */
function checkAssertion(assertion, { publicKey, relyingParty }, challenge) {
  const data = someBytes(assertion.authenticatorData, "authenticatorData", 1024);
  const clientData = someBytes(assertion.clientData, "clientData", 2048);
  const key = createPublicKey({ key: Buffer.from(publicKey, "base64url"), type: "spki", format: "der" });
  const hash = key.asymmetricKeyType === "ed25519" ? null : "sha256";
  const signature = someBytes(assertion.signature, "signature", 1024);
  must(verify(hash, Buffer.concat([data, sha256(clientData)]), key, signature), "the passkey's signature does not verify");

  const client = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(clientData));
  must(client.type === "webauthn.get", "it answers another kind of request");
  must(client.challenge === challenge.toString("base64url"), "it answers another challenge");
  must(client.origin === relyingParty.origin, "it was made at another origin");
  must(!client.crossOrigin && client.topOrigin === undefined, "it was made in a frame");
  must(data.length >= 37 && data.subarray(0, 32).equals(sha256(relyingParty.id)), "it is for another relying party");
  const flags = data[32];
  must(flags & USER_PRESENT && flags & USER_VERIFIED, "its user was not present and verified");
  must(flags & BACKUP_ELIGIBLE || !(flags & BACKED_UP), "its flags cannot be true");
}

/**
 * Returns the nullifier of a warrant of version 2 that lets `agent` make `call` at the time `at`.
 * @param {any} card one that `checkCard` has taken
 * @param {any} warrant
 * @param {{ agent: string, call: any, at: string }} use
 */
export function checkWarrant(card, warrant, { agent, call, at }) {
  shape(warrant, "the warrant", ["version", "id", "agent", "call", "expires", "approver", "assertion"], 2);
  shape(warrant.assertion, "the assertion", ["credential", "authenticatorData", "clientData", "signature"]);
  const passkeys = card.approvers[warrant.approver]?.passkeys ?? [];
  const passkey = passkeys.find((/** @type {any} */ { id }) => id === warrant.assertion.credential);
  must(passkey, "the card has no such passkey of this approver");
  const id = digest(warrant.id, "id");
  const called = digest(warrant.call, "call");
  const expires = time(warrant.expires, "expires");
  checkAssertion(warrant.assertion, passkey, H("passkey-warrant", id, warrant.agent, called, expires, warrant.approver));

  must(warrant.agent === agent && called.equals(H("call", canonical(call))), "it is for another agent or call");
  const left = Date.parse(expires) - Date.parse(at);
  must(left > 0 && left <= DAY, "it does not hold at that time");
  return H("passkey-warrant-nullifier", warrant.approver, id);
}

/**
 * What `approvedBy` must be in an opening whose warrants are from these different people.
 * @param {any} card one of version 2 that `checkCard` has taken
 * @param {{ agent: string, approvers: string[], declared: string[] }} opening `declared` is its `approver_groups`
 */
export function approvedBy(card, { agent, approvers, declared }) {
  /** @type {(name: string) => boolean} */
  const ownsAgent = (name) => name.toLowerCase() === agent.toLowerCase() || card.approvers[name].agents.includes(agent);
  const isKnown = card.unattended.includes(agent) || Object.keys(card.approvers).some(ownsAgent);
  const counted = approvers.filter((name) => isKnown && !ownsAgent(name));
  const counts = declared.map((group) => [group, counted.filter((name) => card.approvers[name].groups.includes(group)).length]);
  return Object.fromEntries(counts.filter(([, count]) => count !== 0));
}
