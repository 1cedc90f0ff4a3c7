// Making a passkey, and signing with one. Bytes travel as base64url.

/** @typedef {{ person: string, handle: string, challenge: string, relyingParty: string, algorithms: number[] }} Invitation */
/** @typedef {{ fields: Record<string, string>, challenge: string, relyingParty: string, passkeys: string[] }} Challenge */

/**
 * @param {string} text
 * @returns {Uint8Array<ArrayBuffer>}
 */
function decode(text) {
  return Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0));
}

/**
 * @param {ArrayBuffer} bytes
 * @returns {string}
 */
function encode(bytes) {
  return btoa(String.fromCharCode(...new Uint8Array(bytes))).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/**
 * @param {(container: CredentialsContainer) => Promise<Credential | null>} ask
 * @returns {Promise<PublicKeyCredential>}
 */
async function fromDevice(ask) {
  if (!window.PublicKeyCredential) throw new Error("this browser has no passkeys; open the link in your usual one");
  try {
    const credential = await ask(navigator.credentials);
    if (credential instanceof PublicKeyCredential) return credential;
  } catch (error) {
    // A browser tells a page no more than this, so that it cannot find out which passkeys there are.
    if (!(error instanceof DOMException && error.name === "NotAllowedError")) throw error;
  }
  throw new Error("the passkey was cancelled, was not unlocked, or is not on this device");
}

/**
 * @param {Invitation} invitation
 * @returns {Promise<string>} the enrolment, in JSON
 */
export async function makePasskey({ person, handle, challenge, relyingParty, algorithms }) {
  const { response } = await fromDevice((container) =>
    container.create({
      publicKey: {
        rp: { id: relyingParty, name: "zkMCP" },
        user: { id: decode(handle), name: person, displayName: person },
        challenge: decode(challenge),
        pubKeyCredParams: algorithms.map((alg) => ({ type: "public-key", alg })),
        authenticatorSelection: { residentKey: "required", requireResidentKey: true, userVerification: "required" },
        attestation: "none",
      },
    }),
  );
  const attestation = /** @type {AuthenticatorAttestationResponse} */ (response);
  const publicKey = attestation.getPublicKey();
  if (!publicKey) throw new Error("this browser cannot read the passkey that the device made");
  return JSON.stringify({
    publicKey: encode(publicKey),
    authenticatorData: encode(attestation.getAuthenticatorData()),
    clientData: encode(attestation.clientDataJSON),
  });
}

/**
 * @param {Challenge} challenge
 * @returns {Promise<Record<string, string>>} the fields that answer it
 */
export async function sign({ fields, challenge, relyingParty, passkeys }) {
  const { rawId, response } = await fromDevice((container) =>
    container.get({
      publicKey: {
        rpId: relyingParty,
        challenge: decode(challenge),
        allowCredentials: passkeys.map((id) => ({ type: "public-key", id: decode(id) })),
        userVerification: "required",
      },
    }),
  );
  const { authenticatorData, clientDataJSON, signature } = /** @type {AuthenticatorAssertionResponse} */ (response);
  const assertion = JSON.stringify({
    credential: encode(rawId),
    authenticatorData: encode(authenticatorData),
    clientData: encode(clientDataJSON),
    signature: encode(signature),
  });
  return { ...fields, assertion };
}
