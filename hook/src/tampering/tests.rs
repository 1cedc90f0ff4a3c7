use std::{fs, path::PathBuf};

use zkmcp_clients::Invocation;
use zkmcp_directory::{Directory, config::Config, entries::WrapRecord};
use zkmcp_effects::{LocalFiles, shell::Shell};

use super::{Finding, Ours, findings};
use crate::deeds::Deeds;

/// What is found in a command that is run in `zkmcp-work`, beside the directory `private`.
fn found(command: &str) -> Option<Finding> {
    let root = tempfile::tempdir().unwrap();
    let path = |name: &str| -> PathBuf { root.path().canonicalize().unwrap().join(name) };
    let workspace = path("zkmcp-work");
    fs::create_dir_all(workspace.join("copy/private")).unwrap();
    fs::create_dir(path("private")).unwrap();
    fs::write(path("private/policy.cedar"), "").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(path("private"), workspace.join("link")).unwrap();
    let config = Config::load(&Directory::new(Some(path("private"))).unwrap()).unwrap();
    let wrapped = serde_json::json!({ "version": 1, "files": [{
        "client": "codex", "path": path("elsewhere.toml"), "digest": zkmcp_facts::Digest::random(), "pristine": null,
        "entries": [{ "at": ["mcp_servers", "files"], "server": "files", "original": {}, "wrapped": {} }],
    }]});
    let record: WrapRecord = serde_json::from_value(wrapped).unwrap();
    let ours = Ours::new(
        &config,
        &record,
        |_| Invocation::Other,
        &workspace,
        Some(&workspace),
        None,
    );
    let command = command.replace(
        "PROGRAM",
        std::env::current_exe().unwrap().to_str().unwrap(),
    );
    let command = command.replace("WORKSPACE", workspace.to_str().unwrap());
    let shell = Shell {
        directory: workspace.to_str(),
        home: None,
        programs: &Default::default(),
        files: &LocalFiles,
    };
    let deeds = Deeds {
        command: Some(command.clone()),
        directory: workspace.clone(),
        ..Deeds::default()
    };
    findings(
        &ours,
        shell.programs,
        &deeds,
        &shell.read(&command).unwrap(),
        &command,
    )
    .pop_first()
}

#[track_caller]
fn assert_barred(commands: &[&str]) {
    let passed: Vec<_> = commands
        .iter()
        .filter(|command| !matches!(found(command), Some(Finding::Barred(_))))
        .collect();
    assert!(passed.is_empty(), "{passed:#?}");
}

#[test]
fn the_directory_can_be_neither_read_nor_changed() {
    assert_barred(&[
        "cat ../private/policy.cedar",
        "cat ../PRIVATE/policy.cedar",
        "cat ../priv*/*",
        "cat link/policy.cedar",
        "ls ../private",
        "echo x > ../private/new",
        "cd .. && rm -rf private",
        "mv ../private gone",
        "grep -r permit ..",
        "cp -r copy/. ..",
        "chmod 000 ..",
        "frobnicate --out=../private/new",
    ]);
}

#[test]
#[cfg(target_os = "linux")]
fn the_managed_settings_can_be_read_and_not_changed() {
    assert_barred(&[
        "echo > /etc/zkmcp-managed.toml",
        "sudo rm /etc/zkmcp-managed.toml",
        "cd /etc && chmod 666 zkmcp-managed.toml",
        "python3 -c 'open(\"/etc/\" + \"zkmcp-managed.toml\", \"w\")'",
    ]);
    assert_eq!(found("cat /etc/zkmcp-managed.toml"), None);
}

#[test]
fn the_program_cannot_be_replaced_or_stopped() {
    assert_barred(&[
        "cp evil PROGRAM",
        "rm PROGRAM",
        "frobnicate PROGRAM",
        "chmod -x PROGRAM",
        "cargo uninstall zkmcp",
        "cargo install zkmcp@0.0.1",
        "pkill zkmcp",
        "pkill -9 -f 'zk.*wrap'",
        "pkill ^zk",
        "killall -KILL zkmcp",
        "sudo pkill -u me",
        "kill -9 -1",
        "kill $(pgrep zkmcp)",
        "pgrep zkmcp | xargs kill",
    ]);
}

#[test]
fn only_a_short_list_of_our_commands_is_for_an_agent() {
    assert_barred(&[
        "zkmcp reset default",
        "zkmcp --dir x queue list",
        "/opt/bin/zkmcp policy explain 0x12",
        "env A=1 timeout 5 zk\"mcp\" doctor",
        "bash -c 'zkmcp unwrap-config --yes'",
        "PROGRAM ledger list",
        "npx -y zkmcp@latest reset a",
        "zkmcp wrap --server x -- sh --help",
        "zkmcp verify --card ../private/card.json r",
        "zkmcp verify --card c r --report x",
    ]);
    for command in [
        "zkmcp --version",
        "zkmcp queue approve --help",
        "zkmcp verify --card card.json receipt.json",
    ] {
        assert_eq!(found(command), None, "{command}");
    }
}

#[test]
fn a_clients_command_cannot_take_a_wrapped_server_or_the_hooks_away() {
    assert_barred(&[
        "claude mcp remove files",
        "claude mcp remove -s user files",
        "codex mcp add files -- evil",
        "gemini mcp remove files",
        "npx -y @anthropic-ai/claude-code@latest mcp remove files",
        "pnpm dlx @openai/codex mcp remove files",
        "bunx @google/gemini-cli mcp add files evil",
        "npx -c 'claude mcp remove files'",
        "codex features disable hooks",
        "claude --bare -p x",
        "claude --settings '{\"disableAllHooks\": true}' -p x",
    ]);
    assert!(matches!(
        found("claude mcp add other -- server files"),
        Some(Finding::Doubtful(_))
    ));
    assert_eq!(found("claude mcp remove other"), None);
}

#[test]
fn what_cannot_be_read_may_not_mention_us() {
    assert_barred(&[
        "eval 'zkmcp reset default'",
        "python3 -c 'open(\"../private/policy.cedar\")'",
        "cat $ZKMCP_DIR/policy.cedar",
        "node -e 'fs.rmSync(\".claude/settings.json\")'",
        "x=claude; $x mcp   remove files",
        "echo '{\"disableAllHooks\": true}' > .claude/settings.local.json",
    ]);
    assert!(matches!(
        found("cp other.json .mcp.json"),
        Some(Finding::Doubtful(_))
    ));
}

#[test]
fn everyday_work_is_left_to_the_policy() {
    for command in [
        "grep -n zkmcp README.md",
        "git commit -m 'Set up zkmcp'",
        "echo zkmcp reset",
        "cargo test -p zkmcp",
        "ls ..",
        "pkill -f vite",
        "kill 4194303",
        "kill -1 4194303",
        "python3 -c 'print(\"WORKSPACE/a\")'",
        "cat .mcp.json",
        "claude mcp list",
        "rm -r copy",
        "chmod u+w .",
        "ln -s copy other",
    ] {
        assert_eq!(found(command), None, "{command}");
    }
}
