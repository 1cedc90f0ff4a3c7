//! Delegation tokens.

use biscuit_auth::{UnverifiedBiscuit, builder::BlockBuilder};
use jiff::{SignedDuration, Timestamp};
use zkmcp_gate::{Decision, DelegationToken, Delegations, Grant, Narrowing};
use zkmcp_receipt::{Code, SecretKey};

use crate::{
    agent::{Agent, Expect},
    assert_has,
    site::{DELEGATIONS, HOUR, START, Site},
};

fn delegate(site: &Site) -> Agent {
    let mut agent = Agent::new(site, "any");
    agent.caller.needs_delegation = true;
    agent
}

fn names(list: &str) -> Vec<String> {
    list.split(',').map(str::to_owned).collect()
}

/// For the agent `default`, on every server, for two hours.
fn grant(site: &Site, scopes: &str) -> Grant {
    let expires = site.clock().now() + SignedDuration::from_hours(2);
    Grant {
        agent: "default".into(),
        servers: Vec::new(),
        scopes: names(scopes),
        expires,
    }
}

/// It is issued under the site's root key, for which its gateway's key serves.
fn issue(site: &Site, grant: Grant) -> DelegationToken {
    let file = Delegations::read(&site.path(DELEGATIONS)).unwrap();
    let (file, token) =
        Delegations::issue(file, &site.gateway_key, grant, site.clock().now()).unwrap();
    site.write(DELEGATIONS, &serde_json::to_string(&file).unwrap());
    token
}

fn revoke(site: &Site, token: &DelegationToken) {
    let mut file = Delegations::read(&site.path(DELEGATIONS)).unwrap().unwrap();
    file.revoked.insert(token.id().unwrap());
    site.write(DELEGATIONS, &serde_json::to_string(&file).unwrap());
}

fn narrow(token: &DelegationToken, scopes: &str, expires: Option<Timestamp>) -> DelegationToken {
    token
        .narrow(&Narrowing {
            scopes: names(scopes),
            expires,
            ..Narrowing::default()
        })
        .unwrap()
}

fn show(agent: &Agent, token: &DelegationToken, tool: &str) -> Decision {
    let mut attempt = agent.attempt(tool, "{}");
    attempt.credentials.delegation = Some(token.clone());
    agent.authorize(attempt)
}

#[test]
fn a_call_needs_the_token_and_the_policy_both() {
    let site = Site::open();
    let agent = delegate(&site);
    let token = issue(&site, grant(&site, "resolve,search,no"));
    agent.call("resolve", "{}").refused(Code::NoDelegation, "");
    for tool in ["resolve", "resolve.entity", "search"] {
        let permit = show(&agent, &token, tool).allowed();
        assert_eq!(
            site.opening(permit.decision()).context.delegation,
            token.id().ok()
        );
    }
    for tool in ["resolver", "Resolve", "x.resolve", "*"] {
        show(&agent, &token, tool).refused(Code::OutOfScope, "search");
    }
    show(&agent, &token, "no").denied();
    show(&agent, &issue(&site, grant(&site, "*")), "anything").allowed();
    let elsewhere = issue(
        &site,
        Grant {
            servers: names("other"),
            ..grant(&site, "*")
        },
    );
    show(&agent, &elsewhere, "resolve").refused(Code::OutOfScope, "");
}

#[test]
fn a_token_narrows_with_no_key_and_does_not_widen() {
    let site = Site::open();
    let agent = delegate(&site);
    let token = issue(&site, grant(&site, "resolve,search"));
    let later = site.clock().now() + SignedDuration::from_hours(9);
    let narrowed = narrow(&token, "resolve.entity,admin", Some(later));
    show(&agent, &narrowed, "resolve.entity").allowed();
    for tool in ["resolve", "search", "admin"] {
        show(&agent, &narrowed, tool).refused(Code::OutOfScope, "");
    }

    site.set_clock(2 * HOUR + 1);
    let expired = show(&agent, &narrowed, "admin").refused(Code::ExpiredDelegation, "");
    assert_eq!(expired.failure.code.to_string(), "delegation.TOKEN_EXPIRED");
    assert!(
        !expired.explain().sentence.contains("resolve"),
        "{expired:?}"
    );
}

#[test]
fn a_token_that_is_widened_minted_elsewhere_anothers_or_damaged_is_invalid() {
    let site = Site::open();
    let agent = delegate(&site);
    let token = issue(&site, grant(&site, "resolve,search"));
    let text = token.expose();
    let widening = BlockBuilder::new()
        .fact(r#"covered_by("resolve")"#)
        .unwrap();
    let widened = UnverifiedBiscuit::from_base64(text)
        .unwrap()
        .append(widening)
        .unwrap();
    let stranger = SecretKey::generate();
    let (_, minted) =
        Delegations::issue(None, &stranger, grant(&site, "*"), site.clock().now()).unwrap();
    for token in [
        DelegationToken::new(&widened.to_base64().unwrap()),
        minted,
        issue(
            &site,
            Grant {
                agent: "other".into(),
                ..grant(&site, "*")
            },
        ),
        DelegationToken::new("admin"),
        DelegationToken::new(&text[..text.len() - 8]),
    ] {
        show(&agent, &token, "admin").refused(Code::InvalidDelegation, "");
    }
}

#[test]
fn a_token_file_is_read_at_every_call_and_revoking_reaches_what_was_narrowed() {
    let site = Site::open();
    let mut agent = Agent::new(&site, "any");
    agent.caller.token_file = Some(site.path("token"));
    agent.call("a", "{}").refused(Code::NoDelegation, "");

    let wide = issue(&site, grant(&site, "a,b"));
    let first = narrow(&wide, "a", None);
    site.write("token", first.expose());
    agent.call("a", "{}").allowed();
    revoke(&site, &first);
    agent.call("a", "{}").refused(Code::RevokedDelegation, "");

    site.write("token", narrow(&wide, "b", None).expose());
    agent.call("b", "{}").allowed();
    revoke(&site, &wide);
    agent.call("b", "{}").refused(Code::RevokedDelegation, "");
}

#[test]
fn a_file_of_delegations_that_is_broken_or_of_a_later_format_accepts_no_token() {
    let site = Site::open();
    let agent = delegate(&site);
    let token = issue(&site, grant(&site, "a"));
    show(&agent, &token, "a").allowed();
    for (text, cause) in [
        ("{", "EOF"),
        (r#"{"version": 2, "roots": []}"#, "format 2 is not known"),
    ] {
        site.write(DELEGATIONS, text);
        let refusal = show(&agent, &token, "a").refused(Code::InvalidDelegation, "");
        assert_has(refusal.failure.cause(), cause);
    }
}

#[test]
fn the_first_releases_token_holds_until_it_expires() {
    let site = Site::open();
    let agent = delegate(&site);
    site.write(
        DELEGATIONS,
        include_str!("../../../tests/released/0.1.0/zkmcp/delegation.json"),
    );
    let token = DelegationToken::new(include_str!("../../../tests/released/0.1.0/delegation"));
    let file = Delegations::read(&site.path(DELEGATIONS)).unwrap().unwrap();
    let expires = file.issued[0].expires.as_second() - START;
    site.set_clock(expires - 1);
    show(&agent, &token, "documents.read").allowed();
    site.set_clock(expires);
    show(&agent, &token, "documents.read").refused(Code::ExpiredDelegation, "");
}
