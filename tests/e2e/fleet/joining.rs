//! `zkmcp join`, and what a joined directory is.

use std::fs;

use super::Team;
use crate::{assert_has, site::Site};

fn names_in(laptop: &Site) -> Vec<String> {
    let entries = fs::read_dir(laptop.path("zkmcp")).unwrap();
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn joining_twice_leaves_one_laptop_with_no_key_policy_or_ledger() {
    let team = Team::of(Site::open());
    let laptop = team.newcomer("ann");
    laptop.write(
        "token",
        format!("\u{feff}{}\r\n\r\n", laptop.read("token").trim()),
    );
    assert_has(laptop.ok(&team.joining(&team.url())), "as `ann`");
    let first = laptop.read("zkmcp/joined.json");
    laptop.ok(&team.joining(&format!("{}/", team.url())));
    assert_eq!(laptop.read("zkmcp/joined.json"), first);

    fs::remove_file(laptop.path("token")).unwrap();
    let wire = laptop.wrap("any");
    wire.allowed("yes", "{}");
    wire.finish();
    assert_eq!(
        names_in(&laptop).join(" "),
        ".lock card.json gate.token joined.json membership.json normalizers zkmcp.toml"
    );
    for line in [
        "ledger list",
        "policy compile",
        "queue list",
        "serve",
        "init --server any -- true",
        "agent add bob",
        "delegate --agent bob --scope yes --ttl 1h",
    ] {
        laptop.fails(line, 2, "run this at the team's gate");
    }
}

#[test]
fn a_gate_of_another_owner_or_a_bad_token_leaves_nothing_written() {
    let team = Team::of(Site::open());
    let laptop = team.newcomer("ann");
    let joining = team.joining(&team.url());
    laptop.fails(
        &joining.replace(&team.owner, &"7".repeat(64)),
        1,
        "signed by the owner",
    );
    laptop.fails(
        &team.joining("http://gate.example"),
        2,
        "it must be https://",
    );
    laptop.write("token", "zkmcp_guessed");
    laptop.fails(&joining, 2, "unknown or revoked");
    laptop.write("token", "two words");
    laptop.fails(&joining, 2, "one word");
    assert_eq!(names_in(&laptop), ["zkmcp.toml"]);

    team.site.write("token", team.site.ok("agent add ann"));
    team.site
        .fails(&joining, 2, "no key, policy or ledger of its own");
}

#[test]
fn a_laptop_changes_its_owner_only_when_it_is_told_to() {
    let laptop = Team::of(Site::open()).laptop("ann");
    let site = Site::with_keys();
    site.write(
        "zkmcp/keys/owner.key",
        &*zkmcp_receipt::SecretKey::generate().to_file_text(),
    );
    site.write("zkmcp/facts.toml", "[servers.other.tools.\"*\"]");
    site.write("zkmcp/policy.cedar", super::ALLOW_ALL);
    let other = Team::of(site);
    laptop.write("token", other.site.ok("agent add ann"));
    let joining = other.joining(&other.url());
    laptop.fails(&joining, 1, "--change-owner");
    laptop.ok(&format!("{joining} --change-owner"));
    laptop.wrap("other").allowed("yes", "{}");
}

#[test]
fn a_running_wrapper_does_not_show_the_old_gate_a_token_for_the_new_one() {
    let team = Team::of(Site::open());
    let (laptop, old_address) = team.laptop_behind_a_middle("ann");
    let calls = old_address.record();
    let wire = laptop.wrap("any");
    wire.allowed("yes", "{}");

    laptop.ok(&team.joining(&team.url()));
    wire.refused(
        "yes",
        "{}",
        "gateway.TOKEN_REFUSED",
        "its token cannot be read",
    );
    assert_eq!(calls.lock().unwrap().len(), 1);
    laptop.wrap("any").allowed("yes", "{}");
}

#[test]
fn a_gateway_can_keep_its_gate_to_itself() {
    let site = Site::open();
    site.configure("[serve]\ngate = false\n[servers.any]\ncommand = ['true']");
    let team = Team::of(site);
    team.newcomer("ann")
        .fails(&team.joining(&team.url()), 2, "offers no gate to laptops");
}
