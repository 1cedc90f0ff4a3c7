//! A client's entries, started as the client starts them.

use std::{fs, os::unix::fs::symlink, sync::mpsc, thread};

use serde_json::{Value, json};

use crate::{
    assert_has,
    site::{Ran, Site, ZKMCP},
    web::{Remote, welcome},
};

const CURSOR: &str = "home/.cursor/mcp.json";
const CONFIG: &str = "zkmcp/zkmcp.toml";
const WRITE: &str = r#"--tool write_file --arguments {"path":"/a","content":""}"#;

/// With keys, and nothing else.
fn new_site() -> Site {
    let site = Site::with_keys();
    fs::remove_file(site.path(CONFIG)).unwrap();
    site
}

/// A server that starts only if a shell's `condition` holds.
fn needing(condition: &str) -> Value {
    json!({ "command": "sh", "args": ["-c", format!("{condition} && exec {ZKMCP} bench-server")] })
}

fn read(site: &Site, file: &str) -> Value {
    serde_json::from_str(&site.read(file)).unwrap()
}

/// A remote server at `/mcp/`, to which `/mcp` redirects. It reports each request's first line and `X-Key`.
fn redirecting() -> (String, mpsc::Receiver<(String, Option<String>)>) {
    let remote = Remote::new();
    let url = remote.url.clone();
    let (sender, seen) = mpsc::channel();
    thread::spawn(move || {
        remote.each(|mut request| {
            _ = sender.send((
                request.first_line.clone(),
                request.header("x-key").map(String::from),
            ));
            let target = request.first_line.split(' ').nth(1).unwrap().to_owned();
            let body = request.json();
            match body["method"].as_str() {
                _ if !target.starts_with("/mcp/") => {
                    let next = target.replacen("/mcp", "/mcp/", 1);
                    request.respond(&format!("307 Temporary Redirect\r\nlocation: {next}"), "");
                }
                Some("initialize") => request.answer(&body, welcome()),
                Some("tools/list") => {
                    let tool = json!({ "name": "look", "inputSchema": { "type": "object" } });
                    request.answer(&body, json!({ "tools": [tool] }));
                }
                Some("notifications/initialized") => request.respond("202 Accepted", ""),
                _ => request.respond("405 Method Not Allowed", ""),
            }
        });
    });
    (url, seen)
}

#[test]
fn every_command_starts_a_server_with_the_folder_and_the_variables_of_its_entry() {
    let site = new_site();
    let mut entry = needing(r#"test -f marker -a "$A $B" = "from file entry""#);
    entry["cwd"] = "${workspaceFolder}/inner".into();
    entry["envFile"] = "${workspaceFolder}/.env".into();
    entry["env"] = json!({ "B": "entry" });
    site.write("project/inner/marker", "");
    site.write("project/.env", "A='from file'\r\nB=file\r\n");
    // The workspace is that of the link, and not of the file that it leads to.
    site.write("dotfiles/mcp.json", json!({ "servers": { "db": entry } }));
    fs::create_dir(site.path("project/.vscode")).unwrap();
    symlink(
        site.path("dotfiles/mcp.json"),
        site.path("project/.vscode/mcp.json"),
    )
    .unwrap();

    assert_has(
        site.ok("wrap-config --client vscode --file project/.vscode/mcp.json --yes"),
        "`db` has 1 tool",
    );
    assert!(site.path("project/.vscode/mcp.json").is_symlink());
    assert!(!site.ok("policy check").contains("not checked"));
    site.ok(&format!("call --server db {WRITE}"));
    assert_has(site.ok("doctor"), "server db: it answers");

    fs::remove_file(site.path("project/.env")).unwrap();
    site.fails("policy check", 1, "its `envFile`");
}

#[test]
fn a_second_projects_server_is_another_is_called_not_strict_and_can_take_the_firsts_policy() {
    let site = new_site();
    for project in ["one", "two"] {
        let entry = json!({ "command": "env", "args": ["env", format!("IMAGE={project}"), ZKMCP, "bench-server"] });
        site.write(
            &format!("{project}/.mcp.json"),
            json!({ "mcpServers": { "db": entry } }),
        );
    }
    let wrap = |project: &str| {
        format!("wrap-config --client claude-code --file {project}/.mcp.json --yes")
    };
    assert_has(site.ok(&wrap("one")), "Set mode = \"strict\" at the top of");
    assert_eq!(site.read(CONFIG).matches("\nmode = ").count(), 1);
    assert_has(site.read(CONFIG), "\nrequire_scopes = true\n");
    site.write(CONFIG, site.read(CONFIG).replace("\"warn\"", "\"strict\""));
    site.fails(
        &format!("call --server db {WRITE}"),
        1,
        "policy.AUTHORIZATION_DENIED",
    );

    let said = site.ok(&wrap("two"));
    assert_has(&said, "`db-2` is added as a new server, in warn mode");
    assert_has(&said, "--as \"db=SERVER\"");
    let overriding = "mode = \"warn\" under [servers.db-2] overrides mode = \"strict\" at the top";
    assert_has(site.ok("doctor"), overriding);
    assert_has(
        site.run(&format!("call --server db-2 {WRITE}")).err,
        overriding,
    );

    site.fails(
        &format!("{} --as db=dbb", wrap("two")),
        2,
        "has no [servers.dbb]",
    );
    assert_has(
        site.ok(&format!("{} --as db=db", wrap("two"))),
        "the pins of `db`, in strict mode",
    );
    assert_eq!(
        read(&site, "two/.mcp.json")["mcpServers"]["db"]["args"][4],
        "db"
    );
    site.ok("doctor");

    let said = site.ok("unwrap-config --client claude-code --file one/.mcp.json --yes");
    assert_has(said, "two/.mcp.json (claude-code): db");
    assert!(
        !site
            .ok("unwrap-config --all --yes")
            .contains("still wrapped")
    );
    assert_eq!(
        read(&site, "two/.mcp.json")["mcpServers"]["db"]["command"],
        "env"
    );
}

#[test]
fn an_edit_that_weakens_a_wrapped_entry_is_a_fault_until_a_person_agrees_to_it() {
    let site = new_site();
    site.write(
        CURSOR,
        json!({ "mcpServers": { "files": needing("true") } }),
    );
    site.ok("wrap-config --client cursor --yes");
    site.write("home/.env", "ZKMCP_LEDGER_URL=");
    site.write("other/zkmcp", "");
    let wrapped = read(&site, CURSOR)["mcpServers"]["files"].take();
    let args = wrapped["args"].as_array().unwrap();
    let with_flag = |flag: &str| [&args[..1], &[flag.into()], &args[1..]].concat().into();
    let edit = |key: &str, value: Value| {
        let mut entry = wrapped.clone();
        entry[key] = value;
        site.write(CURSOR, json!({ "mcpServers": { "files": entry } }));
    };
    for (key, value, fault) in [
        ("args", with_flag("--mode=audit"), "--mode audit is weaker"),
        (
            "args",
            [&args[..1], &args[3..]].concat().into(),
            "no longer has the --dir",
        ),
        (
            "args",
            [&args[..6], &["cat".into()]].concat().into(),
            "command after `--` is another",
        ),
        (
            "command",
            json!(site.path("other/zkmcp")),
            "other/zkmcp in place of",
        ),
        (
            "env",
            json!({ "ZKMCP_LEDGER_URL": "" }),
            "variable ZKMCP_LEDGER_URL",
        ),
        (
            "envFile",
            "home/.env".into(),
            "`envFile` sets ZKMCP_LEDGER_URL",
        ),
        ("args", with_flag("--agent=admin"), "the rights of `admin`"),
    ] {
        edit(key, value);
        site.fails("doctor", 1, fault);
    }
    assert_has(
        site.ok("wrap-config --client cursor --yes"),
        "nothing to change",
    );
    site.ok("wrap-config --client cursor --yes --accept-edits");
    assert_has(site.ok("doctor"), "wrapped as `files`");

    let agreed = site.read(CURSOR);
    site.write(
        CURSOR,
        json!({ "mcpServers": { "renamed": needing("true") } }),
    );
    site.fails("doctor", 1, "something has unwrapped it");
    site.write(CURSOR, agreed);

    let mut harmless = read(&site, CURSOR);
    harmless["mcpServers"]["files"]["env"] = json!({ "ZKMCP_LOG": "debug", "COLOUR": "no" });
    site.write(CURSOR, harmless);
    assert_has(site.ok("doctor"), "it has been edited");
}

#[test]
fn a_wrapping_that_fails_leaves_every_file_as_it_was() {
    let site = Site::open();
    site.write(
        CURSOR,
        json!({ "mcpServers": { "files": needing("true") } }),
    );
    // This server changes its client's file as it starts, which is found after all else is written.
    site.write(
        ".cursor/mcp.json",
        json!({ "mcpServers": { "late": needing("echo >> .cursor/mcp.json") } }),
    );
    let files =
        || [CURSOR, CONFIG, "zkmcp/facts.toml", "zkmcp/policy.cedar"].map(|name| site.read(name));
    let before = files();

    fs::rename(site.path("zkmcp/keys/owner.key"), site.path("owner.key")).unwrap();
    site.fails(
        "wrap-config --client cursor --yes",
        2,
        "owner.key: it is missing",
    );
    site.fails(
        &format!("init --server more -- {ZKMCP} bench-server"),
        2,
        "owner.key: it is missing",
    );
    assert_eq!(files(), before);

    fs::rename(site.path("owner.key"), site.path("zkmcp/keys/owner.key")).unwrap();
    site.fails(
        "wrap-config --client cursor --yes",
        2,
        "Nothing was wrapped",
    );
    assert_eq!(files(), before);
    assert!(!site.path("zkmcp/clients.json").exists());
    assert_has(site.run("doctor").out, "is newer than its sources");
}

#[test]
fn a_codex_entry_keeps_its_query_omits_an_unset_header_and_is_left_if_it_runs_elsewhere() {
    let site = new_site();
    let (url, seen) = redirecting();
    let file = "home/.codex/config.toml";
    let before = format!(
        "[mcp_servers.far]\nurl = '{url}?api_key=hush'\nenv_http_headers = {{ X-Key = 'FAR_KEY' }}\n\
         [mcp_servers.away]\ncommand = 'cat'\nexperimental_environment = 'remote'\n"
    );
    site.write(file, &before);
    let said = site.ok("wrap-config --client codex --yes");
    assert_has(
        &said,
        "left `away` as it is: with `experimental_environment` it runs on another machine",
    );
    assert_has(&said, &format!("`far` redirects to {url}/,"));
    assert_has(site.read(CONFIG), &format!("url = \"{url}/\""));
    assert!(!site.read(CONFIG).contains("hush"));

    for (value, sent) in [("", None), ("key", Some("key".to_owned()))] {
        seen.try_iter().for_each(drop);
        let Ran { code, out, .. } = site
            .command("policy check")
            .env("FAR_KEY", value)
            .output()
            .unwrap()
            .into();
        assert_eq!(code, 0, "{out}");
        assert!(
            seen.try_iter()
                .any(|request| request == ("POST /mcp/?api_key=hush HTTP/1.1".into(), sent.clone()))
        );
    }
    site.write(file, site.read(file).replace("hush", "renewed"));
    site.ok("unwrap-config --client codex --yes");
    assert_has(site.read(file), &format!("{url}?api_key=renewed"));
}

#[test]
fn init_takes_a_redirect_within_the_origin_and_gives_up_on_an_endless_one() {
    let site = new_site();
    let (url, _seen) = redirecting();
    site.configure(&format!("[servers.far]\nurl = \"{url}\" # Mine."));
    assert_has(
        site.ok(&format!("init --server far --url {url}")),
        "`far` redirects to",
    );
    assert_has(site.read(CONFIG), &format!("url = \"{url}/\" # Mine."));

    let endless = Remote::new();
    let url = endless.url.clone();
    thread::spawn(move || {
        endless.each(|mut request| {
            request.text();
            request.respond("308 Permanent Redirect\r\nlocation: more/mcp", "");
        });
    });
    site.fails(
        &format!("init --server loop --url {url}"),
        2,
        "redirects more than 5 times",
    );
}

#[test]
fn init_names_the_step_that_failed() {
    let site = new_site();
    let Ran { code, err, .. } = site.run("init --server gone -- ./nothing");
    assert_eq!(code, 2);
    assert_has(&err, "cannot start the server");
    assert!(!err.contains("tools"), "{err}");
}

#[test]
fn doctor_finds_no_fault_in_an_entry_that_points_at_a_teams_gateway() {
    let (_team, ann, _gateway) = crate::front::serving("");
    let site = Site::empty();
    site.fails("doctor", 1, "card");
    let headers = json!({ "Authorization": "Bearer ${env:TOKEN}" });
    let entry = json!({ "url": format!("http://{}/mcp/any", ann.address), "headers": headers });
    site.write(CURSOR, json!({ "mcpServers": { "team": entry } }));
    let said = site.ok("doctor");
    assert_has(&said, "it goes through the zkMCP gateway");
    assert_has(&said, "0 faults, 0 warnings");
}
