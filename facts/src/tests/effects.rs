//! From a call's arguments and a disk to its effects. The readers of commands and statements have tests of their own.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use serde_json::{Value as JsonValue, json};

use super::{call, context, tool};
use crate::*;

const READ: &str = r#"effects = [{ type = "read", from = ["/path"], cwd = "/cwd" }]"#;
const TREE: &str = r#"effects = [{ type = "read", from = ["/path"], subtree = true }]"#;
const SEARCH: &str = r#"effects = [{ type = "read", from = ["/path"], search = true }]"#;
const SHELL: &str = r#"effects = [{ type = "shell", from = ["/command"], cwd = "/cwd" }]"#;

/// A home folder, with the repository `project` and zkMCP's directory `.zkmcp` in it.
struct Home {
    _folder: tempfile::TempDir,
    path: PathBuf,
}

impl Home {
    fn with(files: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = Self {
            path: folder.path().canonicalize().unwrap(),
            _folder: folder,
        };
        for name in ["project/.git/HEAD", ".zkmcp/owner.key"]
            .iter()
            .chain(files)
        {
            home.write(name, "");
        }
        home
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.path.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn link(&self, name: &str, target: &str) {
        symlink(self.path.join(target), self.path.join(name)).unwrap();
    }

    fn started_in(&self, folder: &str) -> Disk {
        let workspace = Workspace::around(&self.path.join(folder), Some(&self.path)).unwrap();
        let disk = Disk::new(true, &[&self.path.join(".zkmcp")]).unwrap();
        disk.in_workspace(workspace)
    }

    fn effects(&self, body: &str, arguments: JsonValue) -> String {
        effects(&self.started_in("project"), body, arguments)
    }
}

fn context_on(disk: &Disk, normalizer: &Normalizer, call: &Call) -> Result<Context, String> {
    let reading = normalizer
        .read(call)
        .map_err(|error| error.to_string())?
        .unwrap();
    let on_disk = disk.resolve(&reading).map_err(|error| error.to_string())?;
    let mut opinion = Opinion {
        floor: None,
        pool: &crate::Pool::default(),
        allows: &mut |checks| vec![true; checks.len()],
    };
    let mut context = context(normalizer);
    on_disk.add_to(&mut context, &reading, &mut opinion);
    Ok(context)
}

/// Each effect with its fields, or the refusal.
fn effects(disk: &Disk, body: &str, arguments: JsonValue) -> String {
    let in_words = |effect: &Judged| {
        let fields: Vec<_> = effect.input.values().map(String::as_str).collect();
        match (&effect.folder, effect.kind) {
            (Some(folder), kind) => {
                format!("{} {} in {}", kind.as_str(), folder.paths, folder.prefix)
            }
            (None, EffectKind::Unknown) => "unknown".into(),
            (None, kind) => format!("{} {}", kind.as_str(), fields.join(" | ")),
        }
    };
    match context_on(disk, &tool(body), &call("t", &arguments)) {
        Ok(context) => {
            let each: Vec<_> = context
                .effects
                .unwrap()
                .judged
                .iter()
                .map(in_words)
                .collect();
            each.join("; ")
        }
        Err(refusal) => refusal,
    }
}

#[test]
fn a_path_has_one_spelling_by_the_workspace_the_home_or_the_root() {
    let home = Home::with(&["project/src/a.rs"]);
    let at = |name: &str| home.path.join(name).display().to_string();
    for (path, expected) in [
        ("src//./a.rs".into(), "read $WORKSPACE/src/a.rs"),
        (".".into(), "read $WORKSPACE"),
        (at("project/src/"), "read $WORKSPACE/src"),
        (at("project-two/a"), "read $HOME/project-two/a"),
        ("../.ssh/id".into(), "read $HOME/.ssh/id"),
        (
            "~/.ssh/id".into(),
            "read $HOME/.ssh/id; read $WORKSPACE/~/.ssh/id",
        ),
        ("/nowhere/a".into(), "read /nowhere/a"),
        ("$HOME/a".into(), "read $WORKSPACE/$HOME/a"),
    ] {
        assert_eq!(home.effects(READ, json!({ "path": path })), expected);
    }
    let in_src = json!({ "path": "a.rs", "cwd": "src" });
    assert_eq!(home.effects(READ, in_src), "read $WORKSPACE/src/a.rs");
}

#[test]
fn the_root_the_home_its_ancestors_and_its_dot_folders_are_no_workspace() {
    let home = Home::with(&[".git/HEAD", ".ssh/keys/id", "notes/a"]);
    let above = home.path.parent().unwrap();
    let inside = [home.path.join(".ssh"), home.path.join(".ssh/keys")];
    for folder in [Path::new("/"), above, &home.path, &inside[0], &inside[1]] {
        assert_eq!(
            Workspace::around(folder, Some(&home.path)).unwrap().root(),
            None
        );
        let refusal = Workspace::given(folder, Some(&home.path)).unwrap_err();
        assert!(refusal.to_string().contains("cannot be the workspace"));
    }
    let read = |folder, path| effects(&home.started_in(folder), READ, json!({ "path": path }));
    assert_eq!(read("", ".ssh/id"), "read $HOME/.ssh/id");
    // The repository around it is the home folder.
    assert_eq!(read("notes", "a"), "read $WORKSPACE/a");
}

#[test]
fn below_a_repositorys_root_a_relative_path_is_judged_from_both_folders() {
    let home = Home::with(&["project/src/a.rs"]);
    assert_eq!(
        effects(
            &home.started_in("project/src"),
            READ,
            json!({ "path": "a" })
        ),
        "read $WORKSPACE/a; read $WORKSPACE/src/a"
    );
}

#[test]
fn a_link_counts_as_named_and_as_followed_and_so_does_a_step_up_from_one() {
    let home = Home::with(&[".ssh/keys/id"]);
    home.link("project/keys", ".ssh/keys");
    let read = |path| home.effects(READ, json!({ "path": path }));
    assert_eq!(
        read("keys/id"),
        "read $HOME/.ssh/keys/id; read $WORKSPACE/keys/id"
    );
    assert_eq!(
        read("keys/../config"),
        "read $HOME/.ssh/config; read $WORKSPACE/config"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_link_that_leads_elsewhere_for_each_process_is_unknown() {
    let home = Home::with(&[]);
    home.link("project/here", "/proc/self/cwd");
    for path in ["here/id", "/proc/self/root/etc/passwd", "here/../id"] {
        let effects = home.effects(READ, json!({ "path": path }));
        assert!(effects.ends_with("; unknown"), "{effects}");
    }
}

#[test]
fn a_subtree_takes_what_is_below_and_a_search_leaves_out_what_is_ignored() {
    let home = Home::with(&["project/src/a.rs", "project/src/.env", "secret"]);
    home.write("project/.gitignore", ".env\r\n");
    home.link("project/src/out", "secret");
    home.link("project/src/round", "project/src");
    let src = json!({ "path": "src" });
    let found = "read $WORKSPACE/src/a.rs; read $WORKSPACE/src/out; read $WORKSPACE/src/round";
    assert_eq!(
        home.effects(TREE, src.clone()),
        format!("read $HOME/secret; read $WORKSPACE/src; read $WORKSPACE/src/.env; {found}")
    );
    assert_eq!(
        home.effects(SEARCH, src),
        format!("read $WORKSPACE/src; {found}")
    );
}

#[test]
fn what_is_moved_is_written_below_its_new_name() {
    let home = Home::with(&["project/new/hooks/push"]);
    let body = r#"effects = [{ type = "write", from = ["/to"], copy_of = "/from" }]"#;
    assert_eq!(
        home.effects(body, json!({ "from": "new", "to": ".hg" })),
        "write $WORKSPACE/.hg; write $WORKSPACE/.hg/hooks; write $WORKSPACE/.hg/hooks/push"
    );
}

#[test]
fn eight_paths_stay_exact_and_more_share_a_check() {
    let home = Home::with(&[]);
    for n in 0..8 {
        home.write(&format!("project/src/{n}.rs"), "");
    }
    let src = json!({ "path": "src" });
    assert_eq!(home.effects(TREE, src.clone()).matches("read").count(), 9);
    home.write("project/src/8.rs", "");
    assert_eq!(
        home.effects(TREE, src),
        "read $WORKSPACE/src; read 9 in $WORKSPACE/src/"
    );
}

#[test]
fn no_effect_reaches_our_own_directory() {
    let home = Home::with(&["project/src/a.rs"]);
    home.link("project/src/key", ".zkmcp/owner.key");
    for (body, path) in [
        (READ, "../.zkmcp/owner.key"),
        (READ, "src/key"),
        (TREE, "src"),
        (TREE, ".."),
        (SEARCH, ".."),
    ] {
        let refusal = home.effects(body, json!({ "path": path }));
        assert_eq!(refusal, "a path reaches zkMCP's own directory", "{path}");
    }
    assert_eq!(home.effects(READ, json!({ "path": ".." })), "read $HOME");
}

#[test]
fn what_needs_a_disk_that_is_not_ours_is_unknown() {
    let remote = Disk::new(false, &[]).unwrap();
    assert_eq!(effects(&remote, READ, json!({ "path": "a" })), "unknown");
    let remote = remote.in_workspace(Workspace::elsewhere(Path::new("/srv/app/"), None).unwrap());
    let read = |body, path| effects(&remote, body, json!({ "path": path }));
    assert_eq!(read(READ, "a"), "read $WORKSPACE/a");
    assert_eq!(read(READ, "a/../b"), "read $WORKSPACE/b; unknown");
    assert_eq!(read(TREE, "a"), "read $WORKSPACE/a; unknown");
}

#[test]
fn an_argument_is_read_in_each_way_that_a_server_may_read_it() {
    let home = Home::with(&[]);
    let read = |arguments| home.effects(READ, arguments);
    assert_eq!(
        read(json!({ "path": ["a", "b"] })),
        "read $WORKSPACE/a; read $WORKSPACE/b"
    );
    assert!(read(json!({ "path": r#"[".env"]"# })).starts_with("read $WORKSPACE/.env; "));
    for (arguments, saying) in [
        (json!({}), "`path`: it is required"),
        (json!({ "path": 1 }), "`path`: expected a string"),
        (json!({ "path": "a " }), "white space"),
        (
            json!({ "path": "a", "cwd": ["b"] }),
            "`cwd`: expected one folder",
        ),
        (json!({ "path": "a", "Cwd": "/" }), "only by case"),
        (json!({ "path": "a", "root": "/" }), "not declared"),
        (
            json!({ "path": vec!["a"; 10_001] }),
            "more than 10000 values",
        ),
    ] {
        let refusal = read(arguments);
        assert!(refusal.contains(saying), "{refusal}");
    }
    let words = home.effects(SHELL, json!({ "command": ["cat", ".env"] }));
    assert!(words.ends_with("; unknown"), "{words}");
    let optional = r#"effects = [{ type = "read", from = ["/path"], optional = true }]"#;
    assert_eq!(home.effects(optional, json!({})), "unknown");
}

#[test]
fn a_fetch_has_a_host_and_a_file_url_is_also_a_read() {
    let home = Home::with(&[]);
    let fetch = |url| {
        let body = r#"effects = [{ type = "fetch", from = ["/url"] }]"#;
        home.effects(body, json!({ "url": url }))
    };
    assert_eq!(
        fetch("HTTPS://Example.com./a"),
        "fetch example.com | https://example.com/a"
    );
    assert_eq!(
        fetch("file:///no/a%20b"),
        "read /no/a b; fetch  | file:///no/a%20b"
    );
    assert!(fetch("https://a@example.com/").contains("user name"));
}

#[test]
fn a_command_is_read_again_from_its_recorded_answers_without_the_disk() {
    let home = Home::with(&[]);
    for n in 0..20 {
        home.write(&format!("project/src/{n}.rs"), "");
    }
    let normalizer = tool(SHELL);
    let command = |text: &str| call("t", &json!({ "command": text }));
    let recorded = command("cd src && cat *.rs ../notes");
    let context = context_on(&home.started_in("project"), &normalizer, &recorded).unwrap();
    assert!(context.effects.as_ref().unwrap().unknown().is_none());
    drop(home);
    let context: Context = serde_json::from_value(json!(context)).unwrap();
    let disagreement = |call| {
        normalizer
            .read(call)
            .unwrap()
            .unwrap()
            .disagreement(&context, None)
    };
    assert_eq!(disagreement(&recorded), None);
    let other = command("cat /etc/passwd");
    assert!(
        disagreement(&other)
            .unwrap()
            .contains("read `/etc/passwd`, which was not judged")
    );
}

#[test]
fn a_mistake_in_an_effect_names_its_key() {
    for (effect, saying) in [
        (
            r#"type = "sql", from = ["/q"]"#,
            "dialect: a `sql` effect needs it",
        ),
        (
            r#"type = "shell", from = []"#,
            "from: an effect needs an argument",
        ),
        (r#"type = "shell", from = ["q"]"#, "not a JSON pointer"),
        (
            r#"type = "shell", from = ["/q"], subtree = true"#,
            "subtree: only a `read`",
        ),
        (r#"type = "bash", from = ["/q"]"#, "expected one of `shell`"),
    ] {
        let facts = format!("[servers.s.tools.t]\neffects = [{{ {effect} }}]");
        let error = Normalizer::from_toml(&facts).err().unwrap().to_string();
        assert!(error.contains(saying), "{error}");
    }
}
