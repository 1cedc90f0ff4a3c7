//! An open gate, while cards come and go.

use zkmcp_gate::Gate;

use crate::{
    agent::{Agent, Expect},
    assert_has, block_on, log,
    site::{CARD, Site},
};

const ONLY_NO: &str = r#"permit (principal, action == any::Action::"no", resource);"#;

#[test]
fn a_new_card_is_taken_up_between_calls_and_an_old_one_never_again() {
    let site = Site::open();
    let old = site.read(CARD);
    let agent = Agent::new(&site, "any");
    let unaware = Agent::new(&site, "any");
    agent.call("yes", "{}").allowed();

    let second = site.compile(ONLY_NO).commitment();
    let assert_in_force = |agent: &Agent| {
        agent.call("yes", "{}").denied();
        let permit = agent.call("no", "{}").allowed();
        assert_eq!(permit.receipt().unwrap().body().policy_commitment, second);
    };
    assert_in_force(&agent);

    site.write(CARD, &old);
    assert_in_force(&agent);
    assert_has(log::take(), "card 1 is not newer than card 2");
    assert_in_force(&unaware);
    assert_in_force(&Agent::new(&site, "any"));
}

#[test]
fn a_broken_forged_or_missing_card_leaves_the_last_good_one_in_force() {
    let site = Site::open();
    let good = site.read(CARD);
    let agent = Agent::new(&site, "any");
    for (text, cause) in [
        (good[..good.len() / 2].to_owned(), "not a well-formed card"),
        (
            good.replace("\"serial\": 1", "\"serial\": 9"),
            "signature does not verify",
        ),
        (
            good.replace("\"version\": 1", "\"version\": 99"),
            "upgrade zkmcp",
        ),
    ] {
        site.write(CARD, &text);
        agent.call("yes", "{}").allowed();
        let logged = log::take();
        assert_has(&logged, cause);
        assert_has(logged, "card 1 stays in force");
        assert_has(
            block_on(Gate::open(site.gate_parts())).err().unwrap(),
            cause,
        );
    }
    std::fs::remove_file(site.path(CARD)).unwrap();
    agent.call("yes", "{}").allowed();
    agent.call("no", "{}").denied();
}
