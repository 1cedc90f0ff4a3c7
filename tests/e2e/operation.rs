//! Running `serve`: its processes, probes, metrics and logs, overload, and stopping.

use std::{fs, os::unix::fs::PermissionsExt};

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde_json::{Value, json};

use crate::{
    assert_has, eventually,
    front::{assert_proved, before_remote, serving},
    site::{Running, Site, ZKMCP},
    web::Client,
    wire::refusal,
};

const OVERLOADED: &str = "gateway.OVERLOADED";

/// Each process of the server writes its id to `pids`, and what it is sent to `seen-ID`.
fn with_processes(serve: &str) -> (Site, Client, Running) {
    let site = Site::open();
    let script = "echo $$ >>pids; tee seen-$$ | \"$0\" bench-server";
    site.configure(&format!(
        "[serve]\n{serve}\n[servers.any]\ncommand = {}",
        json!(["sh", "-c", script, ZKMCP])
    ));
    let (client, gateway) = site.serve();
    (site, client, gateway)
}

fn pids(site: &Site) -> Vec<Pid> {
    site.read("pids")
        .lines()
        .map(|pid| Pid::from_raw(pid.parse().unwrap()).unwrap())
        .collect()
}

fn assert_ends(pid: Pid) {
    eventually("the process ends", || test_kill_process(pid).err());
}

#[test]
fn each_agent_has_a_process_of_its_own_which_starts_again_after_a_crash() {
    let (site, client, mut gateway) = with_processes("");
    let ann = site.agent(&client, "ann").in_session();
    let bob = site.agent(&client, "bob");
    let call = |name: &str| ann.request(1, "tools/call", json!({ "name": name })).json();
    ann.request(1, "logging/setLevel", json!({ "level": "error" }))
        .json();
    [
        call("anns"),
        bob.call("bobs").json(),
        bob.call("bobs").json(),
    ]
    .iter()
    .for_each(assert_proved);
    kill_process(pids(&site)[0], Signal::KILL).unwrap();
    gateway.says("the next request starts it again");
    assert_proved(&call("anns"));

    let seen = |pid: &Pid| {
        eventually("tee writes", || {
            Some(site.read(&format!("seen-{}", pid.as_raw_nonzero())))
                .filter(|seen| seen.contains("tools/call"))
        })
    };
    let seen: Vec<_> = pids(&site).iter().map(seen).collect();
    assert_eq!(
        seen.iter()
            .map(|seen| (seen.contains("anns"), seen.contains("bobs")))
            .collect::<Vec<_>>(),
        [(true, false), (false, true), (true, false)]
    );
    let methods: Vec<_> = seen[2]
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["method"].clone())
        .collect();
    assert_eq!(
        methods,
        [
            "initialize",
            "notifications/initialized",
            "logging/setLevel",
            "tools/call"
        ]
    );
}

#[test]
fn an_idle_process_ends_and_its_session_goes_on() {
    let (site, client, _gateway) = with_processes("child_idle = \"100ms\"");
    let ann = site.agent(&client, "ann").in_session();
    assert_ends(pids(&site)[0]);
    assert_proved(
        &ann.request(1, "tools/call", json!({ "name": "yes" }))
            .json(),
    );
}

#[test]
fn at_the_bound_an_idle_process_makes_room_and_a_busy_one_does_not() {
    let (site, client, _gateway) = with_processes("max_children = 2");
    let [ann, bob, eve] = ["ann", "bob", "eve"].map(|name| site.agent(&client, name));
    let listen = |agent: &Client| {
        agent
            .ask("subscriptions/listen", json!({ "notifications": {} }))
            .response()
    };
    let _anns = listen(&ann);
    assert_proved(&bob.call("yes").json());
    let _eves = listen(&eve);
    assert!(
        test_kill_process(pids(&site)[0]).is_ok() && test_kill_process(pids(&site)[1]).is_err()
    );
    assert_eq!(
        refusal(&bob.call("yes").json(), OVERLOADED, "server processes")["retryable"],
        true
    );
    assert_eq!(pids(&site).len(), 3);
}

#[test]
fn at_the_bound_an_agents_new_session_ends_its_own_oldest_and_no_other_agents() {
    let (site, ann, _gateway) = serving("[serve]\nmax_sessions = 8");
    let sessions = [&site.agent(&ann, "bob"), &ann, &ann, &ann].map(Client::in_session);
    assert_eq!(
        sessions.map(|session| session.request(1, "ping", json!({})).response().status()),
        [200, 404, 200, 200]
    );
}

#[test]
fn under_overload_one_agents_flood_is_refused_and_another_agent_is_not() {
    // A prover that takes connections and never answers keeps the queue full.
    let prover = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let config = format!(
        "[prover]\nurl = \"http://{}\"\ntimeout = \"10m\"\n[serve]\nmax_queue = 8\nmetrics_listen = \"127.0.0.1:0\"",
        prover.local_addr().unwrap()
    );
    let (site, ann, mut gateway) = serving(&config);
    let metrics = Client::new(&gateway.says("metrics are at ")).at("/metrics");
    let depth_reaches = |depth: usize| {
        eventually("the queue fills", || {
            metrics
                .get()
                .text()
                .contains(&format!("zkmcp_queue_depth {depth}\n"))
                .then_some(())
        })
    };
    let _waiting = [ann.call("yes"), ann.call("yes")];
    depth_reaches(2);
    assert_eq!(
        refusal(&ann.call("yes").json(), OVERLOADED, "try again")["retryable"],
        true
    );
    let _bobs = site.agent(&ann, "bob").call("yes");
    depth_reaches(3);
    assert!(ann.ask("tools/list", json!({})).json()["result"].is_object());
    assert_eq!(
        [
            ann.at("/healthz").get().status(),
            ann.at("/readyz").get().status()
        ],
        [200, 503]
    );
}

#[test]
fn metrics_count_decisions_and_each_line_of_the_log_is_json() {
    let site = Site::open();
    site.configure(&format!(
        "[servers.any]\ncommand = {}",
        json!([
            "sh",
            "-c",
            "echo 'said \"this\"' >&2; exec \"$0\" bench-server",
            ZKMCP
        ])
    ));
    let mut gateway =
        site.start(&mut site.command("serve --listen 127.0.0.1:0 --metrics-listen 127.0.0.1:0"));
    let [client, metrics] = ["listening on ", "metrics are at "]
        .map(|lead| Client::new(gateway.says(lead).split('"').next().unwrap()));
    eventually("it is ready", || {
        (client.with("host", "10.0.0.1").at("/readyz").get().status() == 200).then_some(())
    });
    let ann = site.agent(&client, "ann").with(
        "traceparent",
        "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01",
    );
    ["yes", "yes", "no"]
        .iter()
        .for_each(|tool| _ = ann.call(tool).json());

    let text = metrics.at("/metrics").get().text();
    assert_has(
        &text,
        "zkmcp_decisions_total{server=\"any\",outcome=\"allowed\",code=\"\"} 2\n",
    );
    assert_has(
        &text,
        "outcome=\"denied\",code=\"policy.AUTHORIZATION_DENIED\"} 1\n",
    );
    assert_has(&text, "zkmcp_stage_seconds_count{stage=\"verify\"} 2\n");
    assert_eq!(ann.at("/metrics").get().status(), 404);
    let log: Vec<Value> = gateway
        .log()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(
        log.iter()
            .any(|line| line["message"] == "said \"this\"" && line["stream"] == "stderr")
    );
    let denial = log.last().unwrap();
    assert_eq!(
        ["outcome", "agent", "name", "trace_id"].map(|key| &denial[key]),
        ["denied", "ann", "no", "0af7651916cd43dd8448eb211c80319c"]
    );
}

#[test]
fn sigterm_finishes_the_calls_in_flight_and_refuses_new_ones() {
    let (site, ann, remote, mut gateway) = before_remote("");
    let sent = ann.call("yes");
    remote.greet(json!([]));
    let (request, call) = remote.expect("tools/call");
    gateway.signal(Signal::TERM);
    gateway.says("stopping");
    let late = ann.call("yes").response();
    assert_eq!(
        (
            late.status(),
            late.header("retry-after"),
            ann.at("/readyz").get().status()
        ),
        (503, Some("1"), 503)
    );
    request.answer(&call, json!({ "content": [] }));
    assert_proved(&sent.json());
    assert_eq!(gateway.exit_code(), Some(0));
    assert_eq!(site.decisions("answer"), ["result"]);
}

#[test]
fn a_policy_change_under_load_fails_no_call() {
    let (site, ann, _gateway) = serving("");
    std::thread::scope(|scope| {
        let compiling = scope.spawn(|| (0..5).for_each(|_| _ = site.json("policy compile")));
        while !compiling.is_finished() {
            [(); 8]
                .map(|()| ann.call("yes"))
                .into_iter()
                .for_each(|sent| assert_proved(&sent.json()));
        }
    });
    site.compile("");
    refusal(&ann.call("yes").json(), crate::DENIED, "does not allow");
    site.audit();
}

#[test]
fn nothing_is_written_to_a_directory_that_is_mounted_as_kubernetes_mounts_one() {
    let site = Site::open();
    site.configure(&format!(
        "state_dir = {}\n[servers.any]\ncommand = {}",
        json!(site.path("state")),
        json!([ZKMCP, "bench-server"])
    ));
    let token = site.ok("agent add ann");
    fs::rename(site.path("zkmcp/state"), site.path("state")).unwrap();
    let mount = "mv zkmcp data && mkdir zkmcp && mv data zkmcp/..1 && cd zkmcp && ln -s ..1 ..data && ln -s ..data/* . && chmod -R a-w,g+rX .";
    assert!(
        site.program("sh")
            .args(["-c", mount])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(
        fs::metadata(site.path("zkmcp/keys/gateway.key"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o440
    );
    // The superuser can write anyway, so it is the listing that shows that nothing was.
    let listing = || {
        site.program("sh")
            .args(["-c", "find zkmcp; find zkmcp -type f -exec cksum {} +"])
            .output()
            .unwrap()
            .stdout
    };
    let before = listing();
    let (client, mut gateway) = site.serve();
    assert_proved(&client.bearing(&token).call("yes").json());
    gateway.signal(Signal::TERM);
    assert_eq!(gateway.exit_code(), Some(0));
    assert!(!before.is_empty() && listing() == before);
    assert!(
        site.program("chmod")
            .args(["-R", "u+w", "zkmcp"])
            .status()
            .unwrap()
            .success()
    );
}
