//! Bearer tokens and JWTs.

use std::sync::{Arc, Mutex};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::{Value, json};

use crate::{
    DENIED, assert_has,
    front::{assert_proved, serving},
    site::Site,
    web::{Client, Remote},
    wire::refusal,
};

const METADATA: &str = "/.well-known/oauth-protected-resource/mcp/any";

fn status(client: &Client) -> u16 {
    client.ask("tools/list", json!({})).response().status()
}

#[test]
fn a_bearer_is_stored_hashed_and_is_added_and_revoked_without_a_restart() {
    let (site, ann, gateway) = serving("");
    let token = site.ok("agent add bob");
    assert_eq!(token.lines().count(), 1);
    let (bob, bob_too) = (ann.bearing(&token), site.agent(&ann, "bob"));
    assert_proved(&bob.call("yes").json());
    assert_eq!(site.decisions("agent"), ["bob"]);
    let listed = site.json("agent list");
    assert!(
        ![
            site.read("zkmcp/keys/agents.json"),
            listed.to_string(),
            gateway.log()
        ]
        .concat()
        .contains(&token.trim()[6..])
    );

    site.ok(&format!(
        "agent revoke bob --token {}",
        listed[1]["id"].as_str().unwrap()
    ));
    assert_eq!([&ann, &bob, &bob_too].map(status), [200, 401, 200]);
    let mut stream = bob_too.in_session().get();
    site.ok("agent revoke bob");
    assert_eq!((status(&bob_too), stream.json()), (401, Value::Null));
    site.fails("agent revoke anne", 1, "did you mean `ann`");

    site.write("zkmcp/keys/agents.json", "{");
    assert_eq!(status(&ann), 401);
}

#[test]
fn anything_else_gets_401_and_no_metadata_is_published_without_an_issuer() {
    let (site, ann, _gateway) = serving("");
    for header in [
        "",
        "Bearer",
        "Bearer zkmcp_00",
        "Basic YW5uOg==",
        "Bearer a.b.c",
    ] {
        let stranger = ann.with("authorization", header);
        for response in [
            stranger.call("yes").response(),
            stranger.get(),
            stranger.at("/mcp/unknown").get(),
        ] {
            assert_eq!(response.status(), 401, "{header}");
            assert!(
                !response
                    .header("www-authenticate")
                    .unwrap()
                    .contains("resource_metadata")
            );
        }
    }
    assert_eq!(
        [
            ann.at(METADATA).get().status(),
            ann.at("/mcp/unknown").call("yes").response().status()
        ],
        [404, 404]
    );
    assert!(site.decisions("outcome").is_empty());
}

struct Key(&'static str, rcgen::KeyPair);

impl Key {
    fn new(id: &'static str) -> Self {
        Self(
            id,
            rcgen::KeyPair::generate_for(&rcgen::PKCS_ED25519).unwrap(),
        )
    }

    fn public(&self) -> Value {
        json!({ "kty": "OKP", "crv": "Ed25519", "kid": self.0, "x": BASE64_URL_SAFE_NO_PAD.encode(self.1.public_key_raw()) })
    }

    fn sign(&self, claims: &Value) -> String {
        let header = Header {
            kid: Some(self.0.into()),
            ..Header::new(Algorithm::EdDSA)
        };
        jsonwebtoken::encode(
            &header,
            claims,
            &EncodingKey::from_ed_der(&self.1.serialize_der()),
        )
        .unwrap()
    }
}

/// `serve` for the group `staff`, the claims of a good token, and the keys that the issuer publishes.
/// `top` is the first lines of the configuration.
fn with_issuer(
    key: &Key,
    top: &str,
) -> (Site, Client, crate::site::Running, Value, Arc<Mutex<Value>>) {
    let issuer = Remote::new();
    let published = Arc::new(Mutex::new(
        json!({ "keys": [{ "kty": "odd" }, key.public()] }),
    ));
    let auth = format!(
        "[auth]\nissuer = \"https://id.example\"\njwks_url = \"{}\"\ngroups_claim = \"/realm/roles\"\nscopes = [\"mcp\", \"files\"]",
        issuer.url
    );
    let keys = published.clone();
    std::thread::spawn(move || {
        issuer.each(|request| request.respond("200 OK", &keys.lock().unwrap().to_string()))
    });
    let (site, client, gateway) = serving(&format!(
        "{top}\n[serve]\npublic_url = \"https://mcp.example\"\n{auth}"
    ));
    site.write(
        "zkmcp/facts.toml",
        "groups = [\"staff\"]\n[servers.any.tools.yes]",
    );
    site.compile("permit (principal in Group::\"staff\", action, resource);");
    let expiry = jiff::Timestamp::now().as_second() + 3600;
    let claims = json!({ "iss": "https://id.example", "aud": ["https://mcp.example/mcp/any"], "exp": expiry, "sub": "eve", "realm": { "roles": ["staff", "other"] } });
    (site, client, gateway, claims, published)
}

#[test]
fn a_jwt_names_the_agent_and_its_groups_only_if_every_check_passes() {
    let key = Key::new("one");
    let (site, client, _gateway, claims, _) = with_issuer(&key, "");
    let changed = |name: &str, value: Value| {
        let mut claims = claims.clone();
        claims[name] = value;
        claims
            .as_object_mut()
            .unwrap()
            .retain(|_, value| !value.is_null());
        key.sign(&claims)
    };
    assert_proved(&client.bearing(&key.sign(&claims)).call("yes").json());
    refusal(
        &client
            .bearing(&changed("realm", Value::Null))
            .call("yes")
            .json(),
        DENIED,
        "does not allow",
    );
    assert_eq!(site.decisions("agent"), ["eve", "eve"]);

    let encoded = |part: &Value| BASE64_URL_SAFE_NO_PAD.encode(part.to_string());
    let with_public_key = EncodingKey::from_secret(key.1.public_key_raw());
    let with_header = |header: Value| {
        let signed = format!("{}.{}", encoded(&header), encoded(&claims));
        let key = EncodingKey::from_ed_der(&key.1.serialize_der());
        format!(
            "{signed}.{}",
            jsonwebtoken::crypto::sign(signed.as_bytes(), &key, Algorithm::EdDSA).unwrap()
        )
    };
    assert_proved(
        &client
            .bearing(&with_header(json!({ "alg": "EdDSA" })))
            .call("yes")
            .json(),
    );
    for token in [
        with_header(json!({ "alg": "EdDSA", "crit": ["bound"], "bound": true })),
        changed("iss", json!(["https://id.example"])),
        changed("nbf", json!("tomorrow")),
        changed("iss", json!("https://id.example/")),
        changed("iss", Value::Null),
        changed("aud", json!("https://mcp.example/mcp/other")),
        changed("aud", Value::Null),
        changed("exp", json!(jiff::Timestamp::now().as_second() - 120)),
        changed("exp", Value::Null),
        changed("nbf", claims["exp"].clone()),
        changed("sub", json!("a\nb")),
        changed("realm", json!({ "roles": [1] })),
        Key::new("one").sign(&claims),
        format!(
            "{}.{}.",
            encoded(&json!({ "alg": "none" })),
            encoded(&claims)
        ),
        jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims, &with_public_key).unwrap(),
    ] {
        let response = client.bearing(&token).call("yes").response();
        assert_eq!(response.status(), 401, "{token}");
        assert_has(
            response.header("www-authenticate").unwrap(),
            &format!("resource_metadata=\"https://mcp.example{METADATA}\""),
        );
    }
    let metadata = client.with("authorization", "").at(METADATA).get().json();
    assert_eq!(
        (&metadata["resource"], &metadata["authorization_servers"][0]),
        (&claims["aud"][0], &claims["iss"])
    );
}

#[test]
fn the_issuers_new_key_is_taken_at_once_and_its_old_one_no_longer() {
    let old = Key::new("old");
    let new = Key::new("new");
    let (_site, client, _gateway, claims, published) = with_issuer(&old, "");
    let [old_token, new_token] = [&old, &new].map(|key| client.bearing(&key.sign(&claims)));
    assert_eq!([&old_token, &new_token].map(status), [200, 401]);
    *published.lock().unwrap() = json!({ "keys": [new.public()] });
    assert_eq!([&new_token, &old_token].map(status), [200, 401]);
}

#[test]
fn a_jwt_needs_the_required_scopes_and_all_of_its_groups() {
    let key = Key::new("one");
    let (site, ann, _gateway, mut claims, _) = with_issuer(&key, "require_scopes = true");
    let answer = |claims: &Value| ann.bearing(&key.sign(claims)).call("yes").response();
    let wanted =
        format!("scope=\"mcp files\", resource_metadata=\"https://mcp.example{METADATA}\"");
    assert_has(
        ann.with("authorization", "")
            .get()
            .header("www-authenticate")
            .unwrap(),
        &wanted,
    );

    claims["scope"] = "openid mcp".into();
    let mut lacking = answer(&claims);
    assert_eq!(lacking.status(), 403);
    assert_has(
        lacking.header("www-authenticate").unwrap(),
        &format!("error=\"insufficient_scope\", {wanted}"),
    );
    assert_has(lacking.text(), "`files`");

    claims["scp"] = json!(["files"]);
    assert_proved(&answer(&claims).json());
    assert_eq!(status(&ann), 200);

    claims["realm"] = Value::Null;
    claims["_claim_names"] = json!({ "groups": "src1" });
    let mut overage = answer(&claims);
    assert_eq!(overage.status(), 401);
    assert_has(overage.text(), "`_claim_names` in place of its groups");
    assert_eq!(site.decisions("agent"), ["eve"]);
}

#[test]
fn a_token_that_cannot_be_checked_gets_503_and_without_keys_the_gateway_is_not_ready() {
    let key = Key::new("one");
    let (site, ann, gateway, claims, published) = with_issuer(&key, "");
    let token = key.sign(&claims);
    assert_eq!(status(&ann.bearing(&token)), 200);
    let keys = published.lock().unwrap().take();
    let unknown = Key::new("two").sign(&claims);
    let forged = Key::new("one").sign(&claims);
    assert_eq!(
        [&token, &unknown, &forged].map(|token| status(&ann.bearing(token))),
        [200, 503, 401]
    );

    drop(gateway);
    let (client, _gateway) = site.serve();
    let refused = client.bearing(&token).call("yes").response();
    assert_eq!(refused.status(), 503);
    assert_eq!(refused.header("www-authenticate"), None);
    let mut readiness = client.at("/readyz").get();
    assert_eq!(readiness.status(), 503);
    assert_has(readiness.text(), "the issuer's keys");

    *published.lock().unwrap() = keys;
    crate::eventually("the keys are fetched", || {
        (status(&client.bearing(&token)) == 200).then_some(())
    });
}
