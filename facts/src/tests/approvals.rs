//! Whose approvals a denied call waits for.

use std::{collections::BTreeSet, convert::Infallible};

use crate::{MAX_APPROVER_GROUPS, Need, Normalizer, Pool, Tally};

fn groups(names: &str) -> BTreeSet<String> {
    names.split_whitespace().map(String::from).collect()
}

fn pool(people: &[&str]) -> Pool {
    Pool::new(8, people.iter().map(|names| groups(names)))
}

fn tally(approvals: u32, by: &[(&str, u32)]) -> Tally {
    let approved_by = by.iter().map(|(group, count)| ((*group).into(), *count));
    Tally {
        approvals,
        approved_by: approved_by.collect(),
    }
}

fn need(pool: &Pool, now: &Tally, policy: impl Fn(&Tally) -> bool) -> Option<Need> {
    let allows = |tallies: &[Tally]| Ok::<_, Infallible>(tallies.iter().map(&policy).collect());
    pool.need(now, allows).unwrap()
}

#[test]
fn a_bare_number_of_approvals_is_waited_for_whoever_is_in_the_card() {
    let none = Tally::default();
    for people in [pool(&[]), pool(&["finance", "finance", "legal"])] {
        let found = need(&people, &none, |tally| tally.approvals >= 2);
        assert_eq!(found, Some(Need::plain(2)));
    }
    assert_eq!(need(&pool(&[]), &none, |tally| tally.approvals >= 9), None);
}

#[test]
fn a_call_waits_for_a_group_only_if_it_has_enough_people() {
    let two = |tally: &Tally| tally.of("finance") >= 2;
    let none = Tally::default();
    assert_eq!(need(&pool(&["finance", "legal", ""]), &none, two), None);
    let found = need(&pool(&["finance", "finance legal"]), &none, two).unwrap();
    assert_eq!(found.ways, [tally(2, &[("finance", 2)])]);

    let one = tally(1, &[("finance", 1)]);
    assert_eq!(need(&pool(&["legal"]), &one, two), None);
    assert_eq!(need(&pool(&["finance"]), &one, two), Some(found));
}

#[test]
fn each_way_is_found_without_the_groups_that_its_people_merely_happen_to_be_in() {
    let people = pool(&["finance sales", "legal", "board sales"]);
    let policy =
        |tally: &Tally| tally.of("board") >= 1 || tally.of("finance").min(tally.of("legal")) >= 1;
    let found = need(&people, &Tally::default(), policy).unwrap();
    let both = tally(1, &[("finance", 1), ("legal", 1)]);
    assert_eq!(found.approvals, 1);
    assert_eq!(found.ways, [tally(1, &[("board", 1)]), both]);

    let so_far = tally(1, &[("finance", 1)]);
    assert!(found.is_helped_by(&so_far, &groups("legal")));
    assert!(!found.is_helped_by(&so_far, &groups("finance sales")));
}

#[test]
fn a_policy_that_shuns_a_group_waits_for_those_outside_it() {
    let policy = |tally: &Tally| tally.of("finance") >= 1 && tally.of("interns") == 0;
    let none = Tally::default();
    assert_eq!(need(&pool(&["finance interns"]), &none, policy), None);
    assert!(need(&pool(&["finance interns", "finance"]), &none, policy).is_some());
}

#[test]
fn a_thousand_people_in_every_mix_of_groups_take_few_questions() {
    let mix = |number: usize| {
        let within = (0..MAX_APPROVER_GROUPS).filter(|group| (number * 61) >> group & 1 == 1);
        within.map(|group| format!("g{group}")).collect()
    };
    let mut asked = 0;
    let allows = |tallies: &[Tally]| {
        asked += tallies.len();
        let policy = |tally: &Tally| tally.of("g15") >= 3 && tally.of("g2") >= 4;
        Ok::<_, Infallible>(tallies.iter().map(policy).collect())
    };
    let found = Pool::new(8, (0..1000).map(mix)).need(&Tally::default(), allows);
    let ways = found.unwrap().unwrap().ways;
    assert_eq!(ways, [tally(4, &[("g15", 3), ("g2", 4)])]);
    assert!(asked < 500, "{asked}");
}

#[test]
fn a_group_of_approvers_has_a_name_that_cedar_can_write_once() {
    let many: Vec<_> = (0..=MAX_APPROVER_GROUPS).map(|n| format!("g{n}")).collect();
    for (list, cause) in [
        (r#"["on-call"]"#.to_owned(), "`on-call`: a name starts with"),
        (r#"["if"]"#.to_owned(), "reserves"),
        (r#"["a", "a"]"#.to_owned(), "twice"),
        (format!("{many:?}"), "at most 16"),
    ] {
        let error = Normalizer::from_toml(&format!("approver_groups = {list}"));
        let message = error.err().unwrap().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn facts_without_groups_of_approvers_are_stored_as_they_always_were() {
    let stored = |source| Normalizer::from_toml(source).unwrap().to_json().unwrap();
    assert_eq!(stored("approver_groups = []"), stored(""));
    assert!(!stored("").contains("approver"));
}
