//! The recipes for a phone and for a chat. What a message may hold is tested in the gate.

use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use crate::{
    approvals::{PAY, paying},
    assert_has, eventually,
    site::Site,
    web::Remote,
    wire::Wire,
};

const CONSOLE: &str = "[serve]\nconsole = true\npublic_url = \"https://mcp.example.com\"";

fn announcing(site: &Site, settings: &str, variables: &[(&str, &str)]) -> Wire {
    site.configure(&format!("{CONSOLE}\n[approvals.webhook]\n{settings}"));
    let mut command = site.command("wrap --server firm --agent <!channel>@here");
    site.wire(command.envs(variables.iter().copied()))
}

/// Slack's documentation: an incoming webhook takes JSON with a `text`, in which `&`, `<` and `>` are markup.
#[test]
fn a_chat_gets_a_text_whose_only_markup_is_our_link_and_its_url_is_never_logged() {
    let site = Site::new(
        "[servers.firm.tools.\"*\"]",
        "permit (principal, action, resource) when { context.approvals >= 1 };",
    );
    let chat = Remote::new();
    let url = format!("{}/T0/B0/topsecret", chat.url);
    let settings = "url = \"${ZKMCP_CHAT}\"\nformat = \"slack\"";
    let wire = announcing(&site, settings, &[("ZKMCP_CHAT", &url)]);
    let id = wire.held("<@U1>", paying(4567));
    chat.expect("POST").0.respond("500 Oops", "rollup_error");
    let (request, body) = chat.expect("POST");
    assert_has(&request.first_line, "/T0/B0/topsecret");
    assert_eq!(request.header("content-type"), Some("application/json"));
    let text = format!(
        "The agent `??channel? at here` asks to run a tool on `firm`, which needs 1 approval. \
         <https://mcp.example.com/console/calls/{id}|Read it and decide>"
    );
    assert_eq!(body, json!({ "text": text }));
    request.respond("200 OK", "ok");
    let log = wire.finish();
    assert_has(&log, "HTTP 500");
    assert!(!log.contains("topsecret"));

    site.configure(
        "[approvals.webhook]\nurl = \"http://chat.invalid/topsecret\"\nformat = \"slack\"",
    );
    let refused = site.run("wrap --server firm -- true");
    assert_has(&refused.err, "it must be https://");
    assert!(!refused.err.contains("topsecret"));
}

#[test]
#[ignore = "needs ntfy and curl"]
fn a_real_ntfy_server_takes_the_notification_with_its_token_and_its_link() {
    let site = Site::new(
        include_str!("../../examples/firm/facts.toml"),
        "permit (principal, action, resource) when { context.approvals >= 1 };",
    );
    let free = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = free.local_addr().unwrap().to_string();
    drop(free);
    site.write(
        "ntfy.yml",
        format!("listen-http: {address}\nauth-file: users.db\nauth-default-access: deny-all"),
    );
    let ntfy = |words: &str| {
        let mut command = site.program("ntfy");
        command.env("NTFY_CONFIG_FILE", site.path("ntfy.yml"));
        command
            .env("NTFY_PASSWORD", "a password")
            .args(words.split(' '));
        command
    };
    let _server = site.start(&mut ntfy("serve"));
    eventually("ntfy listens", || TcpStream::connect(&address).ok());
    let [_, _, made] = [
        "user add zkmcp",
        "access zkmcp approvals read-write",
        "token add zkmcp",
    ]
    .map(|words| {
        let output = ntfy(words).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success(), "{text}");
        text
    });
    let mut words = made.split_whitespace();
    let token = words.find(|word| word.starts_with("tk_")).unwrap();

    let topic = format!("http://{address}/approvals");
    let settings = format!("url = \"{topic}\"\nformat = \"ntfy\"\ntoken = \"${{NTFY_TOKEN}}\"");
    let wire = announcing(&site, &settings, &[("NTFY_TOKEN", token)]);
    let id = wire.held(PAY, paying(4567));
    let mut phone = site.program("curl");
    phone.args(["-sS", "--noproxy", "*", "--oauth2-bearer", token]);
    phone.arg(format!("{topic}/json?poll=1"));
    let notification = eventually("the notification arrives", || {
        // The server limits how often it is asked.
        std::thread::sleep(std::time::Duration::from_millis(500));
        serde_json::from_slice::<Value>(&phone.output().unwrap().stdout).ok()
    });
    assert_eq!(notification["title"], "A call waits for approval");
    assert_eq!(
        notification["click"],
        format!("https://mcp.example.com/console/calls/{id}")
    );
    assert_eq!(
        notification["message"],
        "The agent \"??channel? at here\" asks to run \"payments.transfer\" on \"firm\", which needs 1 approval. \
         Tap to read it and decide."
    );
}
