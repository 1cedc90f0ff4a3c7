//! Input that is meant to exhaust a process, which is killed if it passes its cap on memory or processor time.

use std::{
    io::{Read, Write},
    net::TcpStream,
    process::{Command, Stdio},
};

use serde_json::json;

use crate::{
    INVALID, UNANSWERED, assert_has,
    front::assert_proved,
    site::{CARD, Ran, Site, ZKMCP},
    web::Client,
    wire::{End, refusal},
};

impl Site {
    /// Threads' stacks count as memory, so there are few, whatever the machine.
    fn capped(&self, megabytes: u32, line: &str) -> Command {
        let mut command = self.program("sh");
        let script = format!("ulimit -d {}; ulimit -t 120; exec \"$@\"", megabytes * 1024);
        command
            .env("RAYON_NUM_THREADS", "2")
            .env("TOKIO_WORKER_THREADS", "2")
            .env("ZKMCP_LOG_FORMAT", "text");
        command
            .args(["-c", &script, "sh", ZKMCP])
            .args(line.split_whitespace());
        command
    }

    #[track_caller]
    fn fails_capped(&self, megabytes: u32, line: &str, saying: &str) {
        let Ran { code, out, err } = self.capped(megabytes, line).output().unwrap().into();
        assert!([1, 2].contains(&code), "{out}{err}");
        assert_has(out + &err, saying);
    }

    fn serve_capped(&self, server: &[&str]) -> (Client, crate::site::Running) {
        self.configure(&format!("[servers.any]\ncommand = {}", json!(server)));
        let mut gateway = self.start(&mut self.capped(300, "serve --listen 127.0.0.1:0"));
        (
            self.agent(&Client::new(&gateway.says("listening on ")), "ann"),
            gateway,
        )
    }
}

fn million_levels() -> String {
    "[".repeat(1_000_000) + &"]".repeat(1_000_000)
}

#[test]
fn a_line_of_400_mib_or_a_million_levels_from_either_side_fails_that_call_alone() {
    let site = Site::open();
    let wire = site.wire(&mut site.capped(300, "wrap --server any"));
    for (value, why) in [
        (format!("\"{}\"", "a".repeat(400 << 20)), "16 MiB"),
        (million_levels(), "1000 levels"),
    ] {
        wire.refused("yes", format!("{{\"a\":{value}}}"), INVALID, why);
        wire.call("yes", "{}");
        wire.server.send(format!(
            r#"{{"jsonrpc":"2.0","result":{{"a":{value}}},"id":{}}}"#,
            wire.server.receive()["id"]
        ));
        refusal(&wire.client.receive(), UNANSWERED, why);
    }
    wire.allowed("yes", "{}");
}

#[test]
fn an_endless_or_bottomless_file_is_refused_by_every_command_that_reads_one() {
    let site = Site::open();
    site.write(
        "deep",
        format!("{{\"version\":1,\"a\":{}}}", million_levels()),
    );
    site.write("deep.toml", format!("a = {}", million_levels()));
    std::fs::File::create(site.path("huge"))
        .unwrap()
        .set_len(400 << 20)
        .unwrap();
    for (line, [huge, deep]) in [
        ("verify --card FILE deep".to_owned(), ["16 MiB", "card"]),
        (
            format!("verify --card {CARD} FILE"),
            ["expected JSON", "line 1"],
        ),
        (
            format!("verify --card {CARD} --ledger FILE"),
            ["expected JSON", "line 1"],
        ),
        (
            format!("verify --card {CARD} --ledger deep --opening FILE"),
            ["expected JSON", "line 1"],
        ),
        (
            format!("verify --card {CARD} --ledger deep --since FILE"),
            ["4 MiB", "checkpoint"],
        ),
        ("keys import FILE".into(), ["128 MiB", ".zkey"]),
        (
            "wrap-config --client cursor --file FILE".into(),
            ["64 MiB", "deep"],
        ),
    ] {
        site.fails_capped(300, &line.replace("FILE", "huge"), huge);
        site.fails_capped(300, &line.replace("FILE", "deep"), deep);
    }
    site.write("zkmcp/zkmcp.toml", site.read("deep.toml"));
    site.fails_capped(300, "wrap --server any -- true", "zkmcp.toml");
}

/// The compiler's stack is 1 GiB of address space, little of which it touches.
#[test]
fn a_policy_whose_normal_form_explodes_is_refused() {
    let facts: String = (0..24)
        .map(|n| format!("facts.f{n} = {{ type = \"integer\", from = [\"/f{n}\"] }}\n"))
        .collect();
    let site = Site::with_keys();
    site.write(
        "zkmcp/facts.toml",
        format!("[servers.any.tools.yes]\n{facts}"),
    );
    let clause = |n: usize| {
        format!(
            "(context.input.f{} == {n} || context.input.f{} > {n} || context.input.f{} < {n})",
            n % 24,
            n * 7 % 23,
            n * 5 % 19
        )
    };
    let product = (0..200).map(clause).collect::<Vec<_>>().join(" && ");
    for (condition, why) in [
        (
            format!("({product}) || !({product} && context.tainted)"),
            "does not fit",
        ),
        ("(".repeat(1_000_000), "nested"),
    ] {
        site.write(
            "zkmcp/policy.cedar",
            format!("permit (principal, action == any::Action::\"yes\", resource) when {{ {condition} }};"),
        );
        site.fails_capped(1024 + 500, "policy compile", why);
    }
}

/// It answers the handshake, and then sends 500 MB of notifications.
const FLOOD: &str = r#"read -r hello; printf '%s\n' "$hello" | "$0" bench-server; read -r _; touch flooding
    yes '{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"error","data":"'"$(printf '%50000s')"'"}}' | head -n 10000; touch flooded; cat >/dev/null"#;

#[test]
fn a_client_that_reads_slowly_holds_its_server_back_and_loses_nothing() {
    let site = Site::open();
    site.configure("scan = \"off\"");
    let mut command = site.capped(300, "wrap --server any -- sh -c");
    let mut gateway = site.start(
        command
            .args([FLOOD, ZKMCP])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped()),
    );
    let mut output = gateway.child.stdout.take().unwrap();
    let input = gateway.child.stdin.take().unwrap();
    let client = End::new(std::io::empty, move || input);
    client.request(0, "initialize", crate::web::hello());
    output.read_exact(&mut [0]).unwrap();
    client.notify("notifications/initialized", json!({}));
    crate::eventually("the flood begins", || {
        site.path("flooding").exists().then_some(())
    });
    std::thread::sleep(std::time::Duration::from_secs(3));
    assert!(!site.path("flooded").exists());
    let after_welcome = std::io::BufRead::lines(std::io::BufReader::new(output))
        .skip(1)
        .take(10_000);
    let whole = after_welcome.filter(|line| line.as_ref().unwrap().len() > 50_000);
    assert_eq!(whole.count(), 10_000);
    crate::eventually("the flood ends", || {
        site.path("flooded").exists().then_some(())
    });
}

#[test]
fn clients_that_never_finish_a_request_or_send_too_much_hold_up_no_other() {
    let site = Site::open();
    let (ann, _gateway) = site.serve_capped(&[ZKMCP, "bench-server"]);
    let bob = format!("authorization: Bearer {}", site.ok("agent add bob").trim());
    let head = |length: usize| {
        format!(
            "POST /mcp/any HTTP/1.1\r\nhost: localhost\r\n{bob}\r\ncontent-type: application/json\r\ncontent-length: {length}\r\n\r\n"
        )
    };
    let open = |bytes: &[u8]| {
        let mut stream = TcpStream::connect(&ann.address).unwrap();
        _ = stream.write_all(bytes);
        stream
    };
    let stalled: Vec<_> = (0..100)
        .flat_map(|_| {
            [
                open(b""),
                open(b"POST /mcp/any HTTP/1.1\r\nhost: loc"),
                open((head(16 << 20) + "{").as_bytes()),
            ]
        })
        .collect();
    let status = |mut stream: TcpStream| {
        let mut line = [0; 12];
        stream
            .read_exact(&mut line)
            .map(|()| String::from_utf8_lossy(&line[9..]).into_owned())
            .unwrap()
    };
    assert_proved(&ann.call("yes").json());
    drop(stalled);
    assert_eq!(status(open(head(400 << 20).as_bytes())), "413");
    assert_eq!(
        status(open(
            format!("GET /healthz HTTP/1.1\r\nx: {}", "a".repeat(128 << 10)).as_bytes()
        )),
        "431"
    );
    assert_proved(&ann.call("yes").json());
}
