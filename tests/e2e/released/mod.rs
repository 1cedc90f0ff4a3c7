//! What each release stored opens, whole, in this one. `tests/released/README.md` says what that is.

mod approvals;
mod directory;
mod evidence;
mod fleet;
mod ledger;
mod settings;

use std::{
    fs::{self, File},
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};

use crate::{
    eventually,
    site::{Ran, Running, Site, ZKMCP},
    web::Client,
};

/// A time, in seconds, that no run of these tests will reach. What must not have expired is dated to it.
const NEVER: i64 = 200_000_000_000;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released")
}

/// A copy of each release's folder, with its ledger in SQLite.
pub(crate) fn releases() -> Vec<Site> {
    let mut sites = Vec::new();
    for entry in folder().read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            let mut site = copy_of(&path);
            site.ledger = None;
            sites.push(site);
        }
    }
    assert!(!sites.is_empty());
    sites
}

/// A copy of one release's folder, ready to prove. Where the tests use PostgreSQL, its ledger is the release's dump.
pub(crate) fn release(version: &str) -> Site {
    let site = copy_of(&folder().join(version));
    if let Some(url) = &site.ledger {
        site.restore_dump(url);
    }
    for file in tables(version).read_dir().unwrap() {
        let file = file.unwrap();
        let link = site.path("zkmcp/state").join(file.file_name());
        symlink(file.path(), link).unwrap();
    }
    site
}

/// The prover's tables for a release's key. They take seconds, so they are made once for each build of the binary.
fn tables(version: &str) -> PathBuf {
    let shared = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let tables = shared.join(format!("tables-of-{version}"));
    let turn = File::create(shared.join(format!("tables-of-{version}.lock"))).unwrap();
    turn.lock().unwrap();
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    if modified(&tables) >= modified(ZKMCP.as_ref()) {
        return tables;
    }

    let mut site = copy_of(&folder().join(version));
    site.ledger = None;
    site.run_servers_with_this_build();
    let _serving = site.serve_once_ready();
    let unfinished = tempfile::tempdir_in(shared).unwrap();
    for file in site.path("zkmcp/state").read_dir().unwrap() {
        let file = file.unwrap();
        if file
            .path()
            .extension()
            .is_some_and(|ending| ending == "bin")
        {
            fs::copy(file.path(), unfinished.path().join(file.file_name())).unwrap();
        }
    }
    _ = fs::remove_dir_all(&tables);
    fs::rename(unfinished.path(), &tables).unwrap();
    tables
}

fn copy_of(folder: &Path) -> Site {
    let site = Site::empty();
    let mut copy = Command::new("cp");
    copy.arg("-R").args([folder.join("."), site.path("")]);
    assert!(copy.status().unwrap().success());
    site
}

impl Site {
    fn stored(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn stored_lines(&self, name: &str) -> Vec<Value> {
        let text = self.read(name);
        text.lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// The dump names the schema `public`, and is put in whichever one the URL has.
    fn restore_dump(&self, url: &str) {
        let dump = self
            .read("ledger.sql")
            .replace(
                "SELECT pg_catalog.set_config('search_path', '', false);",
                "",
            )
            .replace(" public.", " ");
        self.write("restored.sql", dump);
        let mut psql = self.program("psql");
        psql.args(["-Xq", "-v", "ON_ERROR_STOP=1", "-f", "restored.sql", url]);
        let ran = Ran::from(psql.output().unwrap());
        assert_eq!(ran.code, 0, "{}", ran.err);
    }

    /// The stored settings find the firm's server on the `PATH`.
    pub(crate) fn run_servers_with_this_build(&self) {
        let settings = self.read("zkmcp/zkmcp.toml");
        let program = json!(ZKMCP).to_string();
        self.write("zkmcp/zkmcp.toml", settings.replace("\"zkmcp\"", &program));
    }

    /// A release keeps no tables, and on a busy machine building them can outlast a call's deadline.
    fn serve_once_ready(&self) -> (Client, Running) {
        let (client, gateway) = self.serve();
        eventually("it is ready", || {
            (client.at("/readyz").get().status() == 200).then_some(())
        });
        (client, gateway)
    }

    fn add_settings(&self, tables: &str) {
        let settings = self.read("zkmcp/zkmcp.toml");
        self.write("zkmcp/zkmcp.toml", format!("{settings}\n{tables}"));
    }

    /// For a test that plays the server, and lists no tools.
    fn turn_off_pins(&self) {
        let settings = self.read("zkmcp/zkmcp.toml");
        self.write("zkmcp/zkmcp.toml", format!("pins = \"off\"\n{settings}"));
    }

    /// Keeps every row of a table of the ledger from expiring.
    fn prolong(&self, table: &str) {
        self.alter_ledger(&format!("UPDATE {table} SET until = {NEVER}"));
    }

    /// The release's `delegation.json`, with no token expired.
    fn prolong_delegations(&self) {
        let mut delegations = self.stored("zkmcp/delegation.json");
        for issued in delegations["issued"].as_array_mut().unwrap() {
            issued["expires"] = "9000-01-01T00:00:00Z".into();
        }
        self.write("zkmcp/delegation.json", delegations);
    }
}

/// For a format that may gain keys: `now` says all that `then` did.
#[track_caller]
fn assert_includes(now: &Value, then: &Value) {
    match (now, then) {
        (Value::Object(_), Value::Object(members)) => {
            for (key, member) in members {
                assert_includes(&now[key], member);
            }
        }
        (Value::Array(items), Value::Array(earlier)) if items.len() == earlier.len() => {
            for (item, earlier_item) in items.iter().zip(earlier) {
                assert_includes(item, earlier_item);
            }
        }
        _ => assert_eq!(now, then),
    }
}
