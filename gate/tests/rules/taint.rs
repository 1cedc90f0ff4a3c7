//! What follows from reading untrusted content.

use crate::{
    agent::{Agent, Expect},
    block_on,
    site::{HOUR, MINUTE, Site},
};

const MAIL: &str = r#"{"to": "ann@example.com"}"#;

fn reading() -> Site {
    Site::new(
        include_str!("../../../examples/reading/facts.toml"),
        include_str!("../../../examples/reading/policy.cedar"),
    )
}

fn read_a_page(site: &Site) {
    let web = Agent::new(site, "web");
    assert!(
        web.call("fetch", r#"{"url": "https://docs.rs/"}"#)
            .allowed()
            .is_untrusted()
    );
    block_on(web.gate.taint(&web.caller)).unwrap();
}

#[test]
fn after_reading_the_web_an_agents_mail_needs_approval_until_a_reset() {
    let site = reading();
    let mail = Agent::new(&site, "mail");
    Agent::new(&site, "web")
        .call("fetch", r#"{"url": "https://evil.example/"}"#)
        .denied();
    assert!(!mail.call("send", MAIL).allowed().is_untrusted());

    read_a_page(&site);
    mail.call("send", MAIL).held();
    Agent::new(&site, "mail")
        .named("other")
        .call("send", MAIL)
        .allowed();

    let reset = || block_on(site.desk().reset("default")).unwrap();
    assert!(reset());
    mail.call("send", MAIL).allowed();
    assert!(!reset());
    site.audit();
}

#[test]
fn the_taint_of_a_client_that_cannot_be_seen_ends_after_an_idle_hour() {
    let site = reading();
    let mail = Agent::new(&site, "mail");
    read_a_page(&site);
    for minutes in [0, 50, 100] {
        site.set_clock(minutes * MINUTE);
        mail.call("send", MAIL).held();
    }
    site.set_clock(100 * MINUTE + HOUR);
    mail.call("send", MAIL).allowed();
}
