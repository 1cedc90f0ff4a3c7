//! Counts and sums over time.

use crate::{
    agent::{Agent, Expect},
    site::{DAY, HOUR, MINUTE, Site},
};

#[test]
fn a_sum_is_exact_outlasts_restarts_slides_and_is_not_refunded_by_a_clock() {
    let site = Site::firm();
    let first = Agent::new(&site, "firm");
    first.pay(4000).allowed();
    site.set_clock(HOUR);
    first.pay(4000).allowed();
    drop(first);
    let agent = Agent::new(&site, "firm");
    let refusal = agent.pay(2001).denied();
    assert_eq!(site.opening(refusal.decision).context.usage["paid"], 10_001);

    site.set_clock(-3 * DAY);
    agent.pay(2001).denied();
    agent.pay(2000).allowed();
    site.set_clock(HOUR);
    agent.pay(1).denied();

    site.set_clock(DAY + 30 * MINUTE);
    agent.pay(4001).denied();
    agent.pay(4000).allowed();
    agent.pay(1).denied();
}

#[test]
fn a_count_spans_servers_is_shared_or_each_agents_own_and_a_day_ends_at_midnight() {
    let site = Site::new(
        r#"time_zone = "Asia/Tokyo"
           servers.a.tools.x = {}
           servers.b.tools.x = {}
           usage.own = { tools = ["a/x", "b/x"], window = "day", per = "agent" }
           usage.shared = { tools = ["a/x", "b/x"], window = "day", per = "all" }"#,
        "permit (principal, action, resource)
         when { context.usage.own <= 2 && context.usage.shared <= 3 };",
    );
    let midnight_in_tokyo = 15 * HOUR;
    let a = Agent::new(&site, "a");
    let b = Agent::new(&site, "b");
    let other = Agent::new(&site, "a").named("other");
    site.set_clock(midnight_in_tokyo - 1);
    a.call("x", "{}").allowed();
    b.call("x", "{}").allowed();
    a.call("x", "{}").denied();
    other.call("x", "{}").allowed();
    other.call("x", "{}").denied();
    site.set_clock(midnight_in_tokyo + 1);
    a.call("x", "{}").allowed();
}

#[test]
fn decimals_add_up_exactly() {
    let site = Site::new(
        r#"servers.a.tools.buy.facts.price = { type = "decimal", from = ["/prices"], min = 0 }
           usage.cost = { tools = ["a/buy"], sum = "price", window = "1h", per = "all" }"#,
        r#"permit (principal, action, resource)
           when { context.usage.cost.lessThanOrEqual(decimal("0.6")) };"#,
    );
    let agent = Agent::new(&site, "a");
    agent
        .call("buy", r#"{"prices": [0.1, 0.1, 0.1]}"#)
        .allowed();
    agent.call("buy", r#"{"prices": 0.2}"#).allowed();
    agent.call("buy", r#"{"prices": 0.1}"#).allowed();
    agent.call("buy", r#"{"prices": 0.0001}"#).denied();
}
