// A real authorization server on loopback, and what a person does in its pages.
import http from "node:http";
import { exportJWK, generateKeyPair } from "jose";
import Provider from "oidc-provider";

export const FIXED = { client_id: "fixed", client_secret: "a-secret-for-a-test" };

export async function startProvider() {
  const listener = http.createServer();
  await new Promise((resolve) => listener.listen(0, "127.0.0.1", resolve).unref());
  const issuer = `http://127.0.0.1:${listener.address().port}`;
  const { privateKey } = await generateKeyPair("RS256", { extractable: true });
  const server = { issuer, tokenSeconds: 3600, grants: [] };
  const provider = new Provider(issuer, {
    jwks: { keys: [{ ...(await exportJWK(privateKey)), kid: "first" }] },
    clients: [{ ...FIXED, application_type: "native", redirect_uris: ["http://127.0.0.1/callback"], grant_types: ["authorization_code", "refresh_token"] }],
    scopes: ["openid", "offline_access", "mcp", "notes:write"],
    pkce: { required: () => true },
    rotateRefreshToken: true,
    ttl: { AccessToken: () => server.tokenSeconds, Grant: 3600, Interaction: 3600, RefreshToken: 3600, Session: 3600 },
    extraTokenClaims: () => ({ groups: ["staff", "undeclared"] }),
    features: {
      registration: { enabled: true },
      revocation: { enabled: true },
      resourceIndicators: { enabled: true, getResourceServerInfo: (_, audience) => ({ audience, scope: "mcp", accessTokenFormat: "jwt" }) },
    },
  });
  provider.on("grant.success", ({ oidc }) => server.grants.push(oidc.params));
  listener.on("request", provider.callback());
  return server;
}

// Signs in and consents, or with no account refuses. Returns where the browser is then sent.
export async function browse(address, account) {
  const [cookies, origin] = [new Map(), new URL(address).origin];
  let body;
  for (let step = 0; step < 20; step++) {
    if (address.includes("/callback?") && !address.startsWith(origin)) return new URL(address);
    const response = await fetch(address, { method: body ? "POST" : "GET", body, redirect: "manual", headers: { cookie: [...cookies.values()].join("; ") } });
    for (const [pair] of response.headers.getSetCookie().map((cookie) => cookie.split(";"))) cookies.set(pair.split("=")[0], pair);
    const [page, next] = [await response.text(), response.headers.get("location")];
    const prompt = page.match(/name="prompt" value="(\w+)"/)?.[1];
    if (!next && !prompt) throw new Error(page);
    body = !next && account ? new URLSearchParams({ prompt, login: account, password: "any" }) : undefined;
    address = next ? new URL(next, address).href : address + (account ? "" : "/abort");
  }
  throw new Error("the pages go on for ever");
}
