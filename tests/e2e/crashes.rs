//! Gateways that are killed in the middle of their work, and a disk that fills.

use std::{collections::HashSet, time::Duration};

use rand::{Rng, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use crate::{
    RECEIPT,
    site::{Site, ZKMCP},
};

#[test]
fn kill_9_at_200_moments_loses_no_forwarded_call_and_leaves_a_ledger_that_verifies() {
    const WRAPPERS: u64 = 4;
    let site = &Site::open();
    let kill_one = |random: &mut StdRng| {
        // The server writes down all that it is sent, and answers it.
        let mut command = site.command("wrap --server any -- sh -c");
        let seen = site.fresh_name("forwarded");
        let (client, gateway) =
            site.connect(command.args(["tee \"$0\" | \"$1\" bench-server", &seen, ZKMCP]));
        for id in 0..8 {
            client.request(
                id,
                "tools/call",
                json!({ "name": if random.gen_bool(0.7) { "yes" } else { "no" } }),
            );
        }
        (0..random.gen_range(0..5)).for_each(|_| _ = client.next().unwrap());
        std::thread::sleep(Duration::from_micros(random.gen_range(0..20_000)));
        drop(gateway);
        seen
    };
    let files: Vec<_> = std::thread::scope(|scope| {
        let lives = |seed| {
            let mut random = StdRng::seed_from_u64(seed);
            (0..200 / WRAPPERS)
                .map(|_| kill_one(&mut random))
                .collect::<Vec<_>>()
        };
        let threads: Vec<_> = (0..WRAPPERS)
            .map(|seed| scope.spawn(move || lives(seed)))
            .collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap())
            .collect()
    });

    let allowed = site.json("ledger list --outcome allowed");
    let mut recorded: HashSet<_> = allowed
        .as_array()
        .unwrap()
        .iter()
        .map(|row| &row["nullifier"])
        .collect();
    let mut forwarded = 0;
    for text in files
        .iter()
        .filter_map(|name| std::fs::read_to_string(site.path(name)).ok())
    {
        for request in text
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
        {
            assert_eq!(request["params"]["name"], "yes");
            assert!(
                recorded.remove(&request["params"]["_meta"][RECEIPT]["nullifier"]),
                "not recorded, or sent twice"
            );
            forwarded += 1;
        }
    }
    assert!(forwarded >= 100, "only {forwarded} calls were forwarded");
    assert_eq!(
        site.audit()["outcomes"]["allowed"],
        forwarded + recorded.len()
    );
}

/// A limit on the size of files stands in for the disk: it can be lifted, and needs no privilege.
#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_refuses_calls_in_every_mode_and_service_resumes_when_there_is_room() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};
    for mode in ["strict", "audit"] {
        let mut site = Site::open();
        site.ledger = None;
        let mut command = site.program("sh");
        let script = "trap '' XFSZ; exec \"$@\" 2>/dev/null";
        let wire = site.wire(command.args([
            "-c", script, "sh", ZKMCP, "wrap", "--server", "any", "--mode", mode,
        ]));
        let room = |current| {
            prlimit(
                Some(Pid::from_child(&wire.gateway.child)),
                Resource::Fsize,
                Rlimit {
                    current,
                    maximum: None,
                },
            )
            .unwrap()
        };
        wire.call("yes", "{}");
        let in_flight = wire.server.receive();
        room(Some(0));
        wire.server.answer(&in_flight, json!({ "content": [] }));
        assert!(wire.client.receive()["result"]["isError"].is_null());
        for _ in 0..3 {
            assert_eq!(
                wire.refused("yes", "{}", "gateway.LEDGER_UNAVAILABLE", "ledger")["retryable"],
                true
            );
        }
        room(None);
        wire.call("yes", "{}");
        wire.passed();
        wire.finish();
        assert_eq!(site.decisions("answer"), ["result", "result"]);
        assert_eq!(site.audit()["entries"], 5);
    }
}
