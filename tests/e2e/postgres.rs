//! What is particular to a ledger in PostgreSQL. With `ZKMCP_TEST_POSTGRES`, all the other tests run on it too.

use rustix::process::Signal;
use serde_json::json;

use crate::{
    DENIED, REPLAYED,
    approvals::{PAY, paying},
    assert_has,
    database::{Database, psql},
    following::after,
    site::{CARD, Ran, Site},
    stage::{PLAIN, Script},
    warrants::{firm_and_laptop, show, sign},
};

const UNRECORDED: &str = "gateway.LEDGER_UNAVAILABLE";

#[test]
#[ignore = "needs PostgreSQL"]
fn a_ledger_moves_with_its_checkpoints_warrants_budgets_and_queue() {
    let database = Database::new();
    let (mut site, laptop) = firm_and_laptop();
    site.ledger = None;
    let old = site.wrap("firm");
    let warrant = sign(&laptop, "default", 4500);
    show(&old, &warrant, 4500);
    let spent = old.passed();
    old.allowed(PAY, paying(4000));
    (0..300).for_each(|id| {
        old.client
            .request(id, "tools/call", json!({ "name": "no\0such" }))
    });
    (0..300).for_each(|_| _ = old.client.receive());
    site.write("kept", site.ok("ledger checkpoint"));
    let before = ["ledger list", "ledger notices", "queue list"].map(|line| site.json(line));
    let followed = site.followed("");
    let latest = "ledger list --outcome allowed --last 5";
    let allowed = site.json(latest);
    site.fails("ledger move", 2, "ledger.url");

    site.configure(&format!("[ledger]\nurl = \"{}\"", database.url));
    site.fails("wrap --server firm -- true", 2, "run `zkmcp ledger move`");
    assert_has(site.ok("ledger move"), "Moved 30");
    assert_eq!(site.followed(&after(&followed[9])), followed[10..]);
    assert_eq!(site.json(latest), allowed);
    site.fails("ledger move", 2, "has a ledger already");
    old.refused(PAY, paying(1), UNRECORDED, "");
    psql(&database.url, "CREATE DATABASE other");
    site.ledger = Some(database.url.replace("/postgres", "/other"));
    ["ledger move", "ledger list"]
        .into_iter()
        .for_each(|line| site.fails(line, 2, "has moved to another"));
    site.ledger = None;
    assert_eq!(
        ["ledger list", "ledger notices", "queue list"].map(|line| site.json(line)),
        before
    );

    let new = site.wrap("firm");
    show(&new, &warrant, 4500);
    new.assert_refusal(REPLAYED, "");
    new.refused(PAY, paying(1501), DENIED, "");
    new.allowed(PAY, paying(1500));
    site.opened(spent.nullifier());
    site.ok(&format!(
        "verify --card {CARD} --ledger ledger.jsonl --since kept"
    ));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn calls_are_refused_while_the_database_is_down_and_a_restart_between_calls_fails_none() {
    let mut database = Database::new();
    let mut site = Site::open();
    site.ledger = Some(database.url.clone());
    let wire = site.wrap("any");
    wire.call("yes", "{}");
    let in_flight = wire.server.receive();
    database.stop(Signal::KILL);
    wire.server.answer(&in_flight, json!({ "content": [] }));
    assert!(wire.client.receive()["result"]["isError"].is_null());
    assert_eq!(
        wire.refused("yes", "{}", UNRECORDED, "ledger")["retryable"],
        true
    );
    site.fails("doctor", 1, "check its disk or its database");
    database.start();
    wire.allowed("yes", "{}");
    database.restart_with("");
    wire.allowed("yes", "{}");
    wire.finish();
    assert_eq!(site.decisions("answer"), ["result"; 3]);
    site.audit();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_gateway_refuses_a_database_that_has_lost_what_it_recorded() {
    let database = Database::new();
    let mut site = Site::open();
    site.ledger = Some(database.url.clone());
    let wire = site.wrap("any");
    wire.allowed("yes", "{}");
    psql(&database.url, "DELETE FROM entries");
    wire.refused("yes", "{}", UNRECORDED, "ledger");
    drop(wire);

    psql(
        &database.url,
        "DROP SCHEMA public CASCADE; CREATE SCHEMA public",
    );
    site.fails("wrap --server any -- true", 2, "zkmcp ledger begin-again");
    site.ok("ledger begin-again");
    site.wrap("any").allowed("yes", "{}");
    assert_eq!(site.notices("begunAgain").len(), 1);
    assert_has(site.ok("ledger prune --older-than 0s"), "Erased");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_silent_host_is_passed_over_and_a_password_from_a_variable_may_hold_any_character() {
    let mut database = Database::new();
    let mut site = Site::open();
    site.ledger = None;
    let password = " p@ss/w?rd#%41&=:$ ";
    psql(
        &database.url,
        &format!("ALTER USER zkmcp PASSWORD '{password}'"),
    );
    database.write("pg_hba.conf", "host all all all scram-sha-256");
    database.restart_with("");
    let list = |hosts: &str, password: &str| {
        let url = database
            .url
            .replace('@', &format!(":${{PASSWORD}}@{hosts}"));
        site.configure(&format!("ledger.url = \"{url}\""));
        Ran::from(
            site.command("ledger list")
                .env("PASSWORD", password)
                .output()
                .unwrap(),
        )
    };

    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let past_silence = list(&format!("{},", silent.local_addr().unwrap()), password);
    assert_eq!(past_silence.code, 0, "{}", past_silence.err);
    assert_eq!(
        list("", "%20p%40ss%2Fw%3Frd%23%2541%26%3D%3A%24%20").code,
        0
    );
    let wrong = list("", "hunter@tail/end").err;
    assert_has(&wrong, "password authentication failed");
    assert!(
        !wrong.contains("hunter") && !wrong.contains("tail"),
        "{wrong}"
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn replicas_that_start_together_make_one_schema_and_a_newer_one_is_refused() {
    let database = Database::new();
    let mut site = Site::open();
    site.ledger = Some(database.url.clone());
    [(); 4]
        .map(|()| site.wrap("any"))
        .iter()
        .for_each(|wire| _ = wire.allowed("yes", "{}"));
    assert_eq!(site.audit()["outcomes"]["allowed"], 4);

    let later = psql(
        &database.url,
        "SELECT string_agg(tablename, ', ') FROM pg_tables WHERE schemaname = 'public' AND tablename NOT IN
         ('zkmcp_schema', 'entries', 'head', 'cards', 'decisions', 'openings', 'tasks', 'usage', 'taints', 'held', 'warrants')",
    );
    psql(
        &database.url,
        &format!(
            "DROP TABLE {later}; ALTER TABLE held DROP ways; UPDATE zkmcp_schema SET version = 1"
        ),
    );
    assert_eq!(site.stage(PLAIN, "", Script::honest()).listed(), ["yes"]);
    assert_eq!(site.audit()["outcomes"]["allowed"], 4);
    psql(&database.url, "UPDATE zkmcp_schema SET version = 99");
    site.fails("ledger list", 2, "version 99, from a newer zkmcp");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn tls_checks_the_certificate_a_password_is_never_shown_and_fsync_must_be_on() {
    let mut database = Database::new();
    let mut site = Site::open();
    let tls = rcgen::generate_simple_self_signed([database.host.clone()]).unwrap();
    psql(&database.url, "ALTER USER zkmcp PASSWORD 'hunter2'");
    database.write("server.crt", &tls.cert.pem());
    database.write("server.key", &tls.signing_key.serialize_pem());
    database.write("pg_hba.conf", "hostssl all all all scram-sha-256");
    database.restart_with("ssl = on");

    site.ledger = Some(database.url.replace("zkmcp@", "zkmcp:hunter2@") + "?sslmode=verify-full");
    let untrusted = site.run("ledger list").err;
    assert!(
        untrusted.contains("certificate") && !untrusted.contains("hunter2"),
        "{untrusted}"
    );
    site.write("zkmcp/ca.pem", tls.cert.pem());
    site.configure("ledger.ca_file = \"ca.pem\"");
    site.wrap("any").allowed("yes", "{}");
    site.configure("");
    site.ledger = site.ledger.take().map(|url| url + "&sslrootcert=ca.pem");
    site.wrap("any").allowed("yes", "{}");
    database.restart_with("fsync = off");
    site.fails("wrap --server any -- true", 2, "fsync off");
}

#[test]
fn a_wrong_url_is_named_and_the_demo_keeps_out_of_the_users_database() {
    let mut site = Site::open();
    site.ledger = Some("mysql://ann:hunter2@db/zkmcp".into());
    site.fails(
        "ledger list",
        2,
        "ZKMCP_LEDGER_URL: it must begin with postgres://",
    );
    site.ok("demo");
}
