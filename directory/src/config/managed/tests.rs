use std::{
    fs::{self, Permissions},
    os::unix::fs::{MetadataExt, PermissionsExt, symlink},
    path::{Path, PathBuf},
};

use zkmcp_facts::Digest;
use zkmcp_gate::Mode;
use zkmcp_gateway::Scanning;

use super::{Managed, custody::Administrator};
use crate::{config::Config, layout::Directory, upstream};

/// One whose administrator is whoever runs the test.
struct Machine(tempfile::TempDir);

const FILE: &str = "etc/managed.toml";

impl Machine {
    fn with(text: &str) -> Self {
        let machine = Self(tempfile::tempdir().unwrap());
        machine.set_mode("", 0o755);
        for folder in ["etc", "other"] {
            fs::create_dir(machine.path(folder)).unwrap();
            machine.set_mode(folder, 0o755);
        }
        fs::write(machine.path(FILE), text).unwrap();
        machine.set_mode(FILE, 0o644);
        machine
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), Permissions::from_mode(mode)).unwrap();
    }

    fn read(&self) -> Result<Option<Managed>, String> {
        let us = Administrator(self.path("").metadata().unwrap().uid());
        Ok(Managed::read_kept_by(&self.path(FILE), us)?)
    }

    #[track_caller]
    fn assert_refused(&self, why: &str) {
        let message = self.read().err().unwrap();
        assert!(message.contains(why), "{message}");
    }

    fn config(&self, users: &str) -> Config {
        fs::write(self.path("other/zkmcp.toml"), users).unwrap();
        let directory = Directory::new(Some(self.path("other"))).unwrap();
        Config::load_under(&directory, self.read().unwrap()).unwrap()
    }
}

#[test]
fn neither_a_users_file_nor_a_flag_loosens_a_managed_setting() {
    let machine = Machine::with(
        "mode = 'strict'\nscan = 'withhold'\nhook.skip_prompts = false\nservers.web.untrusted = true",
    );
    let config = machine.config(
        "mode = 'audit'\nscan = 'off'\nhook.skip_prompts = true\n\
         servers.web = { mode = 'warn', untrusted = false }",
    );
    for server in ["web", "host", "unheard-of"] {
        let strictness = config.strictness_in(server, Some(Mode::Audit));
        assert!(strictness.mode == Mode::Strict && strictness.scan == Scanning::Withhold);
        assert_eq!(strictness.untrusted, server == "web");
    }
    assert!(!config.hook.skip_prompts);
}

#[test]
fn a_user_can_tighten_a_managed_setting() {
    let config =
        Machine::with("mode = 'warn'").config("mode = 'audit'\nservers.db.mode = 'strict'");
    assert!(config.strictness("web").mode == Mode::Warn);
    assert!(config.strictness("db").mode == Mode::Strict);
}

#[test]
fn a_managed_server_runs_only_the_administrators_command() {
    let config = Machine::with("servers.files.command = ['serve', '.']")
        .config("servers.files = { url = 'https://example.com' }");
    let files = &config.servers["files"];
    assert_eq!(files.command, ["serve", "."]);
    assert!(files.url.is_none());
    let runs = |server: &str, words: &[&str]| {
        upstream::target(&config, server, words.iter().map(Into::into).collect()).is_ok()
    };
    assert!(runs("files", &[]) && runs("files", &["serve", "."]) && runs("other", &["serve", "/"]));
    assert!(!runs("files", &["serve", "/"]) && !runs("files", &["serve"]));
}

#[test]
fn a_required_gate_admits_no_other_gate_or_owner() {
    let owner = Digest::random();
    let typed = owner.to_string().replace("0x", "").to_uppercase();
    let text =
        format!("\u{feff}[gate]\r\nurl = 'HTTPS://MCP.example.com/'\r\nowner = '{typed}'\r\n");
    let managed = Machine::with(&text).read().unwrap().unwrap();
    let admits = |url: &str, owner| managed.check_gate(&url.parse().unwrap(), owner).is_ok();
    assert!(admits("https://mcp.example.com", owner));
    assert!(!admits("https://mcp.example.com:8443", owner));
    assert!(!admits("https://mcp.example.com", Digest::random()));
    assert!(managed.check_own_gate().is_err());
}

#[test]
fn a_file_that_others_could_change_is_refused() {
    let machine = Machine::with("version = 1");
    for (name, loose, tight) in [
        (FILE, 0o664, 0o644),
        (FILE, 0o646, 0o444),
        ("etc", 0o777, 0o755),
    ] {
        machine.set_mode(name, loose);
        machine.assert_refused("chmod go-w");
        machine.set_mode(name, tight);
        assert!(machine.read().unwrap().is_some());
    }
}

#[test]
fn a_file_of_another_user_is_refused() {
    let machine = Machine::with("version = 1");
    let path = machine.path(FILE);
    if path.metadata().unwrap().uid() == 0 {
        std::os::unix::fs::chown(&path, Some(4242), None).unwrap();
    }
    let failure = Managed::read_kept_by(&path, Administrator::ROOT)
        .err()
        .unwrap();
    assert!(failure.message().contains("chown root"), "{failure}");
}

#[test]
fn a_link_is_followed_only_through_the_administrators_folders() {
    let machine = Machine::with("version = 1");
    fs::rename(machine.path(FILE), machine.path("etc/real.toml")).unwrap();
    assert!(machine.read().unwrap().is_none());
    symlink("../other/hop", machine.path(FILE)).unwrap();
    machine.assert_refused("cannot be looked at");
    symlink(Path::new("../etc/real.toml"), machine.path("other/hop")).unwrap();
    assert!(machine.read().unwrap().is_some());
    machine.set_mode("other", 0o777);
    machine.assert_refused("chmod go-w");
}

#[test]
fn a_mistake_in_the_file_is_an_error_that_names_it() {
    for (text, why) in [
        ("# To do.", "empty"),
        ("mod = 'strict'", "`mod` is not among the managed settings"),
        ("servers.web.Mode = 'strict'", "servers.web.Mode"),
        ("mode = 'strcit'", "strcit"),
        ("version = 2", "format 2"),
        ("gate.url = 'https://example.com'", "owner"),
        (
            "gate = { url = 'https://example.com', owner = 'ann' }",
            "64 hex digits",
        ),
        ("hook.required = ['claude-desktop']", "no hooks"),
        ("hook.require = ['codex']", "require"),
        ("servers.host.command = ['sh']", "own tools"),
        (
            "servers.web = { command = ['sh'], url = 'https://example.com' }",
            "not both",
        ),
    ] {
        Machine::with(text).assert_refused(why);
    }
}
