//! A ledger that is lost, cut short, locked or on a full disk.

use std::{
    fs,
    time::{Duration, Instant},
};

use serde_json::json;

use crate::{
    DENIED, assert_has,
    site::{Ran, Site, ZKMCP},
    wire::refusal,
};

const UNRECORDED: &str = "gateway.LEDGER_UNAVAILABLE";

/// Its ledger is in SQLite, and the tool `x` may be called `budget` times a day.
fn budgeted(budget: u32) -> Site {
    let mut site = Site::new(
        "[servers.any.tools.x]\nfree = [\"text\"]\n[usage.calls]\ntools = [\"any/x\"]\nwindow = \"24h\"\nper = \"all\"",
        &format!(
            "permit (principal, action, resource) when {{ context.usage.calls <= {budget} }};"
        ),
    );
    site.ledger = None;
    site.configure(&format!(
        "[servers.any]\ncommand = {}",
        json!([ZKMCP, "bench-server"])
    ));
    site
}

#[test]
fn a_deleted_ledger_stops_every_command_until_a_person_begins_again_and_the_log_says_so() {
    let site = budgeted(1);
    let wire = site.wrap("any");
    wire.allowed("x", "{}");
    for name in [
        "ledger.sqlite",
        "ledger.sqlite-wal",
        "ledger.sqlite-shm",
        "mark",
    ] {
        fs::remove_file(site.path("zkmcp/state").join(name)).unwrap();
    }
    wire.refused("x", "{}", UNRECORDED, "ledger");
    drop(wire);

    site.ok("agent add ann");
    for line in [
        "wrap --server any",
        "serve --listen 127.0.0.1:0",
        "ledger export",
        "ledger list",
    ] {
        site.fails(line, 2, "run `zkmcp ledger begin-again`");
    }
    site.fails("doctor", 1, "run `zkmcp ledger begin-again`");
    site.ok("ledger begin-again");
    assert_has(site.ok("ledger export"), "begunAgain");
    site.fails("ledger begin-again", 2, "no need");
    site.wrap("any").allowed("x", "{}");
    assert_eq!(site.audit()["outcomes"]["allowed"], 1);
}

#[test]
fn a_large_denial_takes_little_room_and_an_auditor_can_still_open_it() {
    let site = budgeted(0);
    let wire = site.wrap("any");
    let refused = wire.refused("x", json!({ "text": "a".repeat(3 << 20) }), DENIED, "");
    wire.finish();
    assert!(
        fs::metadata(site.path("zkmcp/state/ledger.sqlite"))
            .unwrap()
            .len()
            < 1 << 20
    );
    assert_has(
        site.opened(refused["decisionId"].as_str().unwrap()),
        "not kept: 3145739 bytes",
    );
}

/// The three waits run side by side, so that the test takes the time of one.
#[test]
fn a_held_lock_is_named_after_one_wait_however_many_wait_and_calls_go_on_when_it_is_free() {
    let site = &budgeted(100);
    let wire = site.wrap("any");
    wire.allowed("x", "{}");
    let holder = rusqlite::Connection::open(site.path("zkmcp/state/ledger.sqlite")).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    let other = &budgeted(1);
    other.wrap("any").allowed("x", "{}");
    let turn = fs::File::open(other.path("zkmcp/state/ledger.lock")).unwrap();
    turn.lock().unwrap();

    let begun = Instant::now();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            site.fails(
                "wrap --server any",
                2,
                "ledger.sqlite: it has been locked for 10 s",
            )
        });
        scope.spawn(|| other.fails("ledger list", 2, "ledger.lock has been locked for 10 s"));
        for id in 0..8 {
            wire.client
                .request(id, "tools/call", json!({ "name": "x" }));
        }
        for _ in 0..8 {
            refusal(&wire.client.receive(), UNRECORDED, "ledger");
        }
    });
    // One wait after another would take 80 s.
    assert!(begun.elapsed() < Duration::from_secs(40));
    drop(holder);
    wire.allowed("x", "{}");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs a mount namespace"]
fn a_full_disk_is_a_fault_and_pruning_makes_room_on_it() {
    const SCRIPT: &str = r#"
        mkdir tables && mv zkmcp/state/*.bin tables && mount -t tmpfs -o size=24m none zkmcp/state || exit
        ln -s "$PWD"/tables/* zkmcp/state
        "$0" wrap --server any --mode audit <&3 >&4 &
        read -r _ <go
        cat /dev/zero >zkmcp/state/filler
        "$0" doctor >&2
        sleep 1
        "$0" ledger prune --older-than 0s >&2 && echo pruned >&2
        wait"#;
    let site = budgeted(0);
    assert_eq!(
        Ran::from(site.program("mkfifo").arg("go").output().unwrap()).code,
        0
    );
    let script = format!("exec 3<&0 4>&1; {SCRIPT}");
    let (client, mut shell) = site.connect(
        site.program("unshare")
            .args(["-rm", "sh", "-c", &script, ZKMCP]),
    );
    let is_forwarded = || {
        client.request(
            1,
            "tools/call",
            json!({ "name": "x", "arguments": { "text": "a".repeat(1 << 20) } }),
        );
        client.receive()["result"]["_meta"][crate::ERROR].is_null()
    };
    let forwarded = (0..24).take_while(|_| is_forwarded()).count();
    assert!((4..24).contains(&forwarded), "{forwarded}");
    site.write("go", "\n");
    shell.says("pruned");
    assert_has(shell.log(), "its disk is full");
    assert!(is_forwarded());
}

#[test]
fn a_prover_runs_from_the_files_that_the_kubernetes_example_mounts() {
    let site = budgeted(1);
    let lay_out = "mkdir -p pod/keys && cp -r zkmcp/card.json zkmcp/cards zkmcp/private pod && \
                   install -m 444 zkmcp/keys/proving-*.key pod/keys && chmod 440 pod/private/*";
    assert!(
        site.program("sh")
            .args(["-c", lay_out])
            .status()
            .unwrap()
            .success()
    );
    let [state, token] =
        ["zkmcp/state", "zkmcp/keys/prover.token"].map(|name| json!(site.path(name)));
    site.write(
        "pod/zkmcp.toml",
        format!("state_dir = {state}\nprover.token_file = {token}"),
    );

    let socket = format!("unix:{}", site.path("socket").display());
    let mut prover = site.start(
        site.command(&format!("prover --listen {socket}"))
            .env("ZKMCP_DIR", site.path("pod")),
    );
    prover.says("listening on");
    site.configure(&format!("prover.url = \"{socket}\""));
    site.wrap("any").allowed("x", "{}");
}
