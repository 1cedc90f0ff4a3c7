//! Enrolling a passkey, and its assertion as a warrant.

use std::thread;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde_json::json;
use zkmcp_facts::Digest;
use zkmcp_gate::{Decision, DeskError, WaitingCall};
use zkmcp_receipt::{Code, RelyingParty, SoftAuthenticator, UnsignedWarrant, Warrant};

use crate::{
    agent::{Agent, Expect},
    assert_has, block_on,
    groups::{POLICY, agent, firm},
    guard,
    site::{DAY, MINUTE, Site, TEN_MINUTES},
};

fn console() -> RelyingParty {
    RelyingParty::new("https://mcp.firm.example", "mcp.firm.example").unwrap()
}

/// A firm in which Bob has a passkey beside his key.
fn firm_and_phone() -> (Site, SoftAuthenticator) {
    let mut site = firm();
    let phone = SoftAuthenticator::es256(&console());
    site.person("bob").passkeys.push(phone.passkey());
    site.compile(POLICY);
    (site, phone)
}

fn unsigned(site: &Site, name: &str, waiting: &WaitingCall) -> UnsignedWarrant {
    let expires = site.clock().now() + TEN_MINUTES;
    UnsignedWarrant::new(
        Digest::random(),
        name,
        &waiting.agent,
        &waiting.call,
        expires,
    )
    .unwrap()
}

fn sign(site: &Site, phone: &SoftAuthenticator, name: &str) -> Warrant {
    let unsigned = unsigned(site, name, &site.waiting().remove(0));
    let assertion = phone.assert(unsigned.challenge());
    unsigned.signed(assertion)
}

fn give(site: &Site, warrant: Warrant) -> Result<(), DeskError> {
    block_on(site.desk().give(&site.waiting().remove(0), warrant))
}

fn showing(agent: &Agent, tool: &str, warrants: &[&Warrant]) -> Decision {
    let mut attempt = agent.attempt(tool, "{}");
    let tokens = warrants
        .iter()
        .map(|warrant| warrant.to_token().to_string());
    attempt.credentials.warrants.extend(tokens);
    agent.authorize(attempt)
}

/// The same warrant with the other form of its ECDSA signature, which takes no key to make.
#[expect(clippy::indexing_slicing, reason = "the signature is a genuine one")]
fn malleated(warrant: &Warrant) -> Warrant {
    const ORDER: &str = "0xffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551";
    let mut json = json!(warrant);
    let spelt = json.pointer_mut("/assertion/signature").unwrap();
    let der = BASE64_URL_SAFE_NO_PAD
        .decode(spelt.as_str().unwrap())
        .unwrap();
    let (r, s) = der[2..].split_at(2 + usize::from(der[3]));

    let mut negated = ORDER.parse::<Digest>().unwrap().0.to_vec();
    let mut digits = s[2..].iter().rev();
    let mut borrow = 0;
    for byte in negated.iter_mut().rev() {
        let difference = i16::from(*byte) - i16::from(*digits.next().unwrap_or(&0)) - borrow;
        borrow = i16::from(difference < 0);
        *byte = difference as u8;
    }
    negated.insert(0, 0);
    while negated[0] == 0 && negated[1] < 0x80 {
        negated.remove(0);
    }
    let body = [r, &[2, negated.len() as u8], &negated].concat();
    let other = [&[0x30, body.len() as u8], body.as_slice()].concat();
    assert_ne!(other, der);
    *spelt = BASE64_URL_SAFE_NO_PAD.encode(other).into();
    serde_json::from_value(json).unwrap()
}

#[test]
fn an_assertion_runs_its_call_once_in_either_form_of_its_signature() {
    let (site, phone) = firm_and_phone();
    let agent = agent(&site, "helper");
    agent.call("pay", "{}").held();
    let warrant = sign(&site, &phone, "bob");
    let twin = malleated(&warrant);
    give(&site, twin.clone()).unwrap();
    let permit = agent.call("pay", "{}").allowed();
    assert_eq!(permit.decision(), warrant.nullifier());
    assert_eq!(
        Vec::from_iter(site.opened(permit.decision()).approvers),
        ["bob"]
    );

    let guard = guard::open(guard::parts(&site));
    let mut sent = guard::sent(&permit);
    guard::ask(&guard, &sent).allowed();
    sent["opening"]["warrants"] = json!([warrant]);
    guard::ask(&guard, &sent).refused(Code::Replay, "has been used");

    agent.call("pay", "{}").held();
    for again in [warrant, twin] {
        showing(&agent, "pay", &[&again]).refused(Code::Replay, "has been used");
        assert_has(give(&site, again).unwrap_err(), "has been used");
    }
    site.audit();
}

#[test]
fn an_assertion_for_another_call_origin_or_relying_party_or_an_unverified_user_is_refused() {
    let (site, mut phone) = firm_and_phone();
    let agent = agent(&site, "helper");
    agent.call("pay", "{}").held();
    agent.call("plain", "{}").held();
    let [pay, plain] = &site.waiting()[..] else {
        panic!("two calls should wait");
    };
    let for_plain = phone.assert(unsigned(&site, "bob", plain).challenge());
    let mut bad = vec![
        (
            unsigned(&site, "bob", pay).signed(for_plain),
            "another challenge",
        ),
        (sign(&site, &phone, "cy"), "not signed by an approver"),
    ];
    phone.verifies_its_user = false;
    bad.push((sign(&site, &phone, "bob"), "did not verify its user"));
    phone.verifies_its_user = true;
    phone.relying_party_id = "firm.example".into();
    bad.push((sign(&site, &phone, "bob"), "another relying party"));
    phone.relying_party_id = console().id().into();
    phone.origin = "https://evil.mcp.firm.example".into();
    bad.push((sign(&site, &phone, "bob"), "another origin"));
    phone.origin = console().origin().into();
    for (warrant, cause) in &bad {
        showing(&agent, "pay", &[warrant]).refused(Code::ForgedWarrant, cause);
        assert_has(give(&site, warrant.clone()).unwrap_err(), cause);
    }

    let good = sign(&site, &phone, "bob");
    assert_has(
        block_on(site.desk().give(plain, good.clone())).unwrap_err(),
        "another call",
    );
    give(&site, good).unwrap();
    let mut sent = guard::sent(&agent.call("pay", "{}").allowed());
    let guard = guard::open(guard::parts(&site));
    for (warrant, cause) in &bad {
        sent["opening"]["warrants"] = json!([warrant]);
        guard::ask(&guard, &sent).refused(Code::VerificationFailed, cause);
    }
}

#[test]
fn one_person_with_two_credentials_counts_once() {
    let (site, phone) = firm_and_phone();
    let agent = agent(&site, "cy");
    let id = agent.call("large", "{}").held();
    site.approve(id, "bob").unwrap();
    let by_phone = sign(&site, &phone, "bob");
    assert_has(
        give(&site, by_phone.clone()).unwrap_err(),
        "a second person",
    );
    showing(&agent, "large", &[&by_phone, &sign(&site, &phone, "bob")]).held();
    site.approve(id, "ann").unwrap();
    let permit = showing(&agent, "large", &[&by_phone]).allowed();
    assert_eq!(
        site.opened(permit.decision()).context.approved_by["finance"],
        2
    );
}

#[test]
fn a_passkey_that_is_taken_out_of_the_card_approves_nothing_more() {
    let (mut site, phone) = firm_and_phone();
    let agent = agent(&site, "cy");
    agent.call("pay", "{}").held();
    give(&site, sign(&site, &phone, "bob")).unwrap();
    site.approvers.remove("bob");
    site.team.people.remove("bob");
    site.compile(POLICY);
    agent.call("pay", "{}").held();
    let late = sign(&site, &phone, "bob");
    showing(&agent, "pay", &[&late]).refused(Code::ForgedWarrant, "not signed by an approver");
    assert_has(give(&site, late).unwrap_err(), "not signed by an approver");
}

#[test]
fn an_invitation_enrols_one_passkey_which_has_no_power_and_then_lapses() {
    let site = firm();
    let desk = site.desk();
    let token = block_on(desk.invite("bob", TEN_MINUTES)).unwrap();
    let challenge = block_on(desk.invitation(&token)).unwrap().challenge;
    let enrol = |phone: &SoftAuthenticator| {
        block_on(desk.enrol(&token, &console(), &phone.enrol(challenge)))
    };
    let mut phone = SoftAuthenticator::es256(&console());
    phone.verifies_its_user = false;
    assert_has(enrol(&phone).unwrap_err(), "did not verify its user");
    phone.verifies_its_user = true;
    assert_eq!(enrol(&phone).unwrap(), phone.passkey().fingerprint());
    let second = SoftAuthenticator::es256(&console());
    assert!(matches!(enrol(&second), Err(DeskError::InvitationUsed)));

    let pending = block_on(desk.pending_passkeys()).unwrap();
    assert_eq!(
        Vec::from_iter(pending.into_iter().map(|one| one.passkey)),
        [phone.passkey()]
    );
    agent(&site, "helper").call("pay", "{}").held();
    assert_has(
        give(&site, sign(&site, &phone, "bob")).unwrap_err(),
        "not signed by an approver",
    );
    site.set_clock(7 * DAY);
    assert!(block_on(desk.pending_passkeys()).unwrap().is_empty());
}

#[test]
fn an_invitation_that_is_expired_replaced_withdrawn_or_made_up_enrols_nothing() {
    let site = firm();
    let desk = site.desk();
    let invite = |name| {
        let token = block_on(desk.invite(name, TEN_MINUTES)).unwrap();
        let challenge = block_on(desk.invitation(&token)).unwrap().challenge;
        (token.to_string(), challenge)
    };
    let [replaced, expired, withdrawn] = ["Bob", "bob", "Cy"].map(invite);
    assert_eq!(block_on(desk.withdraw("cy", None)).unwrap(), 1);
    site.set_clock(10 * MINUTE);
    let made_up = ("0".repeat(64), expired.1);
    let phone = SoftAuthenticator::es256(&console());
    for ((token, challenge), cause) in [
        (expired, "has expired"),
        (replaced, "not known"),
        (withdrawn, "not known"),
        (made_up, "not known"),
    ] {
        let outcome = block_on(desk.enrol(&token, &console(), &phone.enrol(challenge)));
        assert_has(outcome.unwrap_err(), cause);
    }
    assert!(block_on(desk.pending_passkeys()).unwrap().is_empty());
}

#[test]
fn of_those_who_race_for_one_invitation_at_several_gateways_one_gets_it() {
    let site = firm();
    let desks = [(); 4].map(|()| site.desk());
    let token = block_on(desks[0].invite("bob", TEN_MINUTES)).unwrap();
    let challenge = block_on(desks[0].invitation(&token)).unwrap().challenge;
    let outcomes = thread::scope(|scope| {
        let racers = desks.each_ref().map(|desk| {
            let enrolment = SoftAuthenticator::es256(&console()).enrol(challenge);
            let token = &token;
            scope.spawn(move || block_on(desk.enrol(token, &console(), &enrolment)))
        });
        racers.map(|racer| racer.join().unwrap())
    });
    let winners: Vec<_> = outcomes.into_iter().flatten().collect();
    let pending = block_on(desks[0].pending_passkeys()).unwrap();
    assert_eq!(winners, [pending[0].passkey.fingerprint()]);
}
