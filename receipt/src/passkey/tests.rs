use rand::{Rng, SeedableRng, rngs::StdRng};
use serde_json::json;

use super::*;

const CHALLENGE: Digest = Digest([7; 32]);
const FLAGS_AT: usize = 32;

fn site() -> RelyingParty {
    RelyingParty::new("https://mcp.firm.example", "mcp.firm.example").unwrap()
}

#[test]
fn what_is_enrolled_is_the_passkey_that_later_asserts() {
    let phone = SoftAuthenticator::es256(&site());
    let passkey = Passkey::enrol(&phone.enrol(CHALLENGE), &site(), CHALLENGE).unwrap();
    assert_eq!(passkey, phone.passkey());
    assert_eq!(passkey.verify(&phone.assert(CHALLENGE), CHALLENGE), Ok(()));

    let stranger = SoftAuthenticator::es256(&site());
    let forged = passkey.verify(&stranger.assert(CHALLENGE), CHALLENGE);
    assert_eq!(forged, Err(PasskeyFault::Signature));
    assert_ne!(passkey.fingerprint(), stranger.passkey().fingerprint());
}

#[test]
fn another_challenge_origin_or_relying_party_or_an_unverified_user_spoils_either_ceremony() {
    type Change = fn(&mut SoftAuthenticator);
    let changes: [(Change, _); 5] = [
        (
            |phone| phone.origin += ".evil.example",
            PasskeyFault::Origin,
        ),
        (|phone| phone.origin += ":8443", PasskeyFault::Origin),
        (
            |phone| phone.relying_party_id = "firm.example".into(),
            PasskeyFault::RelyingParty,
        ),
        (
            |phone| phone.verifies_its_user = false,
            PasskeyFault::Unverified,
        ),
        (|_| (), PasskeyFault::Challenge),
    ];
    for (change, fault) in changes {
        let mut phone = SoftAuthenticator::es256(&site());
        change(&mut phone);
        let asked = match fault {
            PasskeyFault::Challenge => Digest([8; 32]),
            _ => CHALLENGE,
        };
        assert_eq!(
            phone.passkey().verify(&phone.assert(asked), CHALLENGE),
            Err(fault)
        );
        assert_eq!(
            Passkey::enrol(&phone.enrol(asked), &site(), CHALLENGE),
            Err(fault)
        );
    }
}

#[test]
fn client_data_is_read_as_browsers_write_it_and_refused_where_it_could_mean_two_things() {
    let phone = SoftAuthenticator::es256(&site());
    let good = phone.assert(CHALLENGE);
    let text = String::from_utf8(good.client_data.0).unwrap();
    let with = |member: &str| text.replace("\"crossOrigin\":false", member);
    for (client_data, outcome) in [
        (with(r#""extraData":{"x":[1]}"#), Ok(())),
        (format!("\u{feff}{text}"), Ok(())),
        (with(r#""crossOrigin":true"#), Err(PasskeyFault::Framed)),
        (
            with(r#""topOrigin":"https://a.example""#),
            Err(PasskeyFault::Framed),
        ),
        (with(r#""crossOrigin":"no""#), Err(PasskeyFault::Malformed)),
        (
            with(r#""origin":"https://a.example""#),
            Err(PasskeyFault::Malformed),
        ),
        (
            text.replace("webauthn.get", "webauthn.create"),
            Err(PasskeyFault::Kind),
        ),
        ("[".repeat(2000), Err(PasskeyFault::Malformed)),
    ] {
        let assertion = phone.sign(
            good.authenticator_data.0.clone(),
            client_data.clone().into(),
        );
        assert_eq!(
            phone.passkey().verify(&assertion, CHALLENGE),
            outcome,
            "{client_data}"
        );
    }
}

#[test]
fn only_flags_with_presence_verification_and_a_possible_backup_pass() {
    let phone = SoftAuthenticator::es256(&site());
    let good = phone.assert(CHALLENGE);
    for (flags, outcome) in [
        (0b0000_0101, Ok(())),
        (0b0001_1101, Ok(())),
        (0b0000_0100, Err(PasskeyFault::Absent)),
        (0b0000_0001, Err(PasskeyFault::Unverified)),
        (0b0001_0101, Err(PasskeyFault::Malformed)),
    ] {
        let mut data = good.authenticator_data.0.clone();
        data[FLAGS_AT] = flags;
        let assertion = phone.sign(data, good.client_data.0.clone());
        assert_eq!(phone.passkey().verify(&assertion, CHALLENGE), outcome);
    }
}

#[test]
fn no_damaged_assertion_verifies_and_no_cut_enrolment_is_taken() {
    let phone = SoftAuthenticator::es256(&site());
    let good = phone.assert(CHALLENGE);
    let mut random = StdRng::seed_from_u64(18);
    for round in 0..90 {
        let mut damaged = good.clone();
        let bytes = match round % 3 {
            0 => &mut damaged.authenticator_data.0,
            1 => &mut damaged.client_data.0,
            _ => &mut damaged.signature.0,
        };
        let at = random.gen_range(0..bytes.len());
        if random.r#gen() {
            bytes.truncate(at);
        } else {
            bytes[at] ^= 1 << random.gen_range(0..8);
        }
        assert!(phone.passkey().verify(&damaged, CHALLENGE).is_err());
    }
    let mut enrolment = phone.enrol(CHALLENGE);
    while enrolment.authenticator_data.0.pop().is_some() {
        let outcome = Passkey::enrol(&enrolment, &site(), CHALLENGE);
        assert_eq!(outcome, Err(PasskeyFault::Malformed));
    }
}

#[test]
fn an_oversized_part_or_a_key_of_another_kind_is_refused_as_it_is_read() {
    let phone = SoftAuthenticator::es256(&site());
    let mut assertion = json!(phone.assert(CHALLENGE));
    assertion["clientData"] = "A".repeat(1 << 20).into();
    let error = serde_json::from_value::<Assertion>(assertion)
        .err()
        .unwrap();
    assert!(error.to_string().contains("1 to 2048 bytes"), "{error}");

    let der = phone.passkey().public_key.der().to_vec();
    let mut other_curve = der.clone();
    other_curve[22] += 1;
    for bad in [other_curve, der[..90].to_vec(), [&der[..], &[0]].concat()] {
        assert!(CredentialKey::try_from(Bytes(bad)).is_err());
    }
}

#[test]
fn a_relying_party_is_one_that_a_browser_would_serve() {
    for (origin, id, is_taken) in [
        ("https://mcp.firm.example:8443", "firm.example", true),
        ("http://localhost:8080", "localhost", true),
        ("http://mcp.firm.example", "mcp.firm.example", false),
        ("https://127.0.0.1", "127.0.0.1", false),
        ("https://mcp.firm.example/", "mcp.firm.example", false),
        ("https://notfirm.example", "firm.example", false),
        ("https://firm.example.", "", false),
    ] {
        assert_eq!(RelyingParty::new(origin, id).is_ok(), is_taken, "{origin}");
    }
}
