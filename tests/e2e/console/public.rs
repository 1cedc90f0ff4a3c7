//! The console that `serve` offers, as it is behind a proxy that has the TLS.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::Value;
use url::form_urlencoded::Serializer;
use zkmcp_receipt::{Digest, RelyingParty, SoftAuthenticator};

use super::form_token;
use crate::{
    approvals::{PAY, paying},
    assert_has,
    site::{Running, Site},
    web::{Client, Message},
};

const HOST: &str = "mcp.example.com";
const ORIGIN: &str = "https://mcp.example.com";
const HOME: &str = "/console/";

struct Served {
    site: Site,
    stranger: Client,
    _gateway: Running,
}

/// With the console's settings, if it is to have one.
fn serve(settings: &str) -> Served {
    let site = Site::firm();
    site.configure(&format!(
        "[servers.firm]\ncommand = ['true']\n\
         [serve]\npublic_url = '{ORIGIN}'\norigins = ['https://app.example.com']\n{settings}"
    ));
    let (client, gateway) = site.serve();
    Served {
        site,
        stranger: client.with("host", HOST).with("origin", ORIGIN),
        _gateway: gateway,
    }
}

fn console() -> Served {
    serve("console = true\nclient_address_header = 'X-Forwarded-For'")
}

fn device() -> SoftAuthenticator {
    SoftAuthenticator::es256(&RelyingParty::new(ORIGIN, HOST).unwrap())
}

fn encoded(fields: &[(&str, &str)]) -> String {
    Serializer::new(String::new()).extend_pairs(fields).finish()
}

fn post(client: &Client, path: &str, body: &str) -> Message {
    let client = client.at(&format!("{HOME}{path}"));
    client.send("POST", body).response()
}

#[track_caller]
fn assert_refused(mut response: Message, status: u16, saying: &str) {
    let text = response.text();
    assert_eq!(response.status(), status, "{text}");
    assert_has(text, saying);
}

fn challenge_of(asked: &Value) -> Digest {
    let bytes = URL_SAFE_NO_PAD.decode(asked["challenge"].as_str().unwrap());
    Digest(bytes.unwrap().try_into().unwrap())
}

/// The form that answers a challenge.
fn answer(asked: &Value, device: &SoftAuthenticator) -> String {
    let assertion = serde_json::to_string(&device.assert(challenge_of(asked))).unwrap();
    let given = asked["fields"].as_object().unwrap().iter();
    let mut fields = Vec::from_iter(given.map(|(name, value)| (&**name, value.as_str().unwrap())));
    fields.push(("assertion", &assertion));
    encoded(&fields)
}

fn try_to_sign_in(client: &Client, device: &SoftAuthenticator) -> Message {
    let asked = post(client, "challenge", "").json();
    post(client, "sign-in", &answer(&asked, device))
}

impl Served {
    /// The form that shows the invitation's token.
    fn invite(&self, name: &str) -> String {
        let printed = self.site.ok(&format!("approver invite {name}"));
        let (_, rest) = printed.split_once("/console/enrol#").unwrap();
        encoded(&[("token", rest.split_whitespace().next().unwrap())])
    }

    /// The form that enrols the device.
    fn enrolment(&self, invitation: &str, device: &SoftAuthenticator) -> String {
        let asked = post(&self.stranger, "invitation", invitation).json();
        let enrolment = serde_json::to_string(&device.enrol(challenge_of(&asked))).unwrap();
        format!("{invitation}&{}", encoded(&[("enrolment", &enrolment)]))
    }

    fn add(&self, name: &str) -> SoftAuthenticator {
        let device = device();
        let enrolment = self.enrolment(&self.invite(name), &device);
        let fingerprint = post(&self.stranger, "enrol", &enrolment).text();
        self.site
            .ok(&format!("approver accept {name} {fingerprint}"));
        device
    }

    /// A browser that has the cookie and the page's token.
    fn sign_in(&self, device: &SoftAuthenticator) -> Client {
        let response = try_to_sign_in(&self.stranger, device);
        let (cookie, _) = response
            .header("set-cookie")
            .unwrap()
            .split_once(';')
            .unwrap();
        let browser = self.stranger.with("cookie", cookie).at(HOME);
        browser.with("x-csrf-token", form_token(&browser.get().text()))
    }

    /// The id of a call that waits.
    fn hold(&self, amount: i64) -> String {
        self.site.wrap("firm").held(PAY, paying(amount))
    }
}

#[test]
fn serve_has_no_console_unless_it_is_asked_for() {
    assert_eq!(serve("").stranger.at(HOME).get().status(), 404);
}

#[test]
fn whoever_is_not_signed_in_sees_and_does_nothing_even_with_an_agents_token() {
    let served = console();
    let ann = served.sign_in(&served.add("ann"));
    let id = served.hold(4500);
    let made_up = format!("__Host-zkmcp-console={id}.{id}");
    let agent = served.site.agent(&served.stranger, "default");
    let sign_in_page = served.stranger.at(HOME).get().text();
    for client in [&served.stranger, &agent, &ann.with("cookie", &made_up)] {
        for path in [
            "",
            "budgets",
            "decisions",
            &format!("calls/{id}"),
            &format!("decisions/{id}"),
            &format!("decisions/{id}/receipt.json"),
        ] {
            let mut page = client.at(&format!("{HOME}{path}")).get();
            assert_eq!((page.status(), &page.text()), (401, &sign_in_page));
            let policy = page.header("content-security-policy").unwrap();
            assert_has(policy, "default-src 'none'");
        }
        for path in ["deny", "warrant", "approve"] {
            assert_eq!(post(client, path, &format!("id={id}")).status(), 401);
        }
    }
    assert_eq!(ann.at("/mcp/firm").call(PAY).response().status(), 401);
    assert_eq!(served.site.waiting().len(), 1);
}

#[test]
fn requests_from_another_site_are_refused_and_so_are_long_ones() {
    let served = console();
    let ann = served.sign_in(&served.add("ann"));
    let form = format!("id={}", served.hold(4500));
    for (header, value) in [
        ("origin", "https://app.example.com"),
        ("origin", ""),
        ("sec-fetch-site", "same-site"),
        ("x-csrf-token", ""),
        ("host", "other.example"),
    ] {
        let response = post(&ann.with(header, value), "deny", &form);
        assert_eq!(response.status(), 403, "{header}: {value}");
        assert_eq!(response.header("access-control-allow-origin"), None);
    }
    let with_reason = |length| format!("{form}&reason={}", "x".repeat(length));
    assert_refused(post(&ann, "deny", &with_reason(33_000)), 413, "32 KiB");
    assert_refused(post(&ann, "deny", &with_reason(501)), 400, "500 characters");
    assert_eq!(post(&ann, "deny", &with_reason(500)).status(), 200);
    assert_refused(post(&ann, "deny", &form), 409, "ann denied it");
}

#[test]
fn a_session_ends_with_signing_out_with_time_and_with_removal_from_the_card() {
    let served = console();
    let device = served.add("ann");
    let endings: [&dyn Fn(&Client); 3] = [
        &|ann| _ = post(ann, "sign-out", ""),
        &|_| {
            served
                .site
                .alter_ledger("UPDATE sign_ins SET until = until - 12 * 3600")
        },
        &|_| _ = served.site.ok("approver remove ann"),
    ];
    for end in endings {
        let ann = served.sign_in(&device);
        assert_eq!(ann.get().status(), 200);
        end(&ann);
        assert_eq!(ann.get().status(), 401);
    }
    assert_refused(
        try_to_sign_in(&served.stranger, &device),
        403,
        "not in the card",
    );
}

#[test]
fn an_assertion_signs_in_once_and_only_with_its_user_verified_at_our_origin() {
    let served = console();
    let stranger = &served.stranger;
    let mut device = served.add("ann");
    let form = answer(&post(stranger, "challenge", "").json(), &device);
    assert_eq!(post(stranger, "sign-in", &form).status(), 200);
    assert_refused(post(stranger, "sign-in", &form), 403, "has been used");
    device.verifies_its_user = false;
    assert_eq!(try_to_sign_in(stranger, &device).status(), 403);
    device.verifies_its_user = true;
    device.origin = "https://app.example.com".into();
    assert_eq!(try_to_sign_in(stranger, &device).status(), 403);
}

#[test]
fn an_assertion_approves_only_its_own_call_for_its_own_time_and_person() {
    let served = console();
    let device = served.add("ann");
    let ann = served.sign_in(&device);
    let bob = served.sign_in(&served.add("bob"));
    let [id, other] = [4500, 4600].map(|amount| served.hold(amount));
    let mut asked = post(&ann, "warrant", &format!("id={id}")).json();
    let form = answer(&asked, &device);
    assert_refused(
        post(&ann, "approve", &form.replace(&id, &other)),
        409,
        "does not hold",
    );
    assert_refused(post(&bob, "approve", &form), 409, "does not hold");
    asked["fields"]["expires"] = "2999-01-01T00:00:00Z".into();
    assert_refused(
        post(&ann, "approve", &answer(&asked, &device)),
        403,
        "approvals.ttl",
    );
    assert_eq!(post(&ann, "approve", &form).status(), 200);
    let agent = served.site.wrap("firm");
    agent.allowed(PAY, paying(4500));
    let again = agent.held(PAY, paying(4500));
    assert_refused(
        post(&ann, "approve", &form.replace(&id, &again)),
        409,
        "has been used",
    );
}

#[test]
fn an_invitation_enrols_one_passkey_before_it_expires() {
    let served = console();
    let invitation = served.invite("ann");
    let [first, second] = [device(), device()].map(|each| served.enrolment(&invitation, &each));
    assert_eq!(post(&served.stranger, "enrol", &first).status(), 200);
    assert_refused(
        post(&served.stranger, "enrol", &second),
        409,
        "has been used",
    );

    let late = served.enrolment(&served.invite("bob"), &device());
    served.site.alter_ledger("UPDATE invitations SET until = 1");
    assert_refused(post(&served.stranger, "enrol", &late), 409, "has expired");
}

#[test]
fn failed_attempts_are_limited_and_lock_nobody_else_out() {
    let served = console();
    let mut ann = served.add("ann");
    let guesser = served.stranger.with("x-forwarded-for", "192.0.2.1");
    // Enough to pass the limit even if its minute ends among them.
    let is_limited = |attempt: &dyn Fn() -> Message| (0..21).any(|_| attempt().status() == 429);
    assert!(is_limited(&|| post(&guesser, "invitation", "token=guess")));
    assert!(is_limited(&|| try_to_sign_in(&guesser, &device())));
    assert_eq!(try_to_sign_in(&guesser, &ann).status(), 200);
    ann.verifies_its_user = false;
    assert!(is_limited(&|| try_to_sign_in(&guesser, &ann)));
    ann.verifies_its_user = true;
    served.sign_in(&ann);
    served.add("bob");
}
