//! A zkMCP directory of a test's own, and commands run on it.

use std::{
    fs::{self, File},
    io::{Read, Write},
    os::unix::fs::{OpenOptionsExt, symlink},
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
    sync::atomic::{AtomicUsize, Ordering},
};

use rustix::pty;
use serde_json::Value;

use crate::{assert_has, database::psql, eventually};

pub(crate) const ZKMCP: &str = env!("CARGO_BIN_EXE_zkmcp");
pub(crate) const CARD: &str = "zkmcp/card.json";

pub(crate) struct Site {
    _folder: tempfile::TempDir,
    root: PathBuf,
    names: AtomicUsize,
    /// The URL of its ledger, unless that is in SQLite.
    pub(crate) ledger: Option<String>,
}

pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!err.contains("panicked"), "{err}");
        Self {
            code: output.status.code().unwrap(),
            out,
            err,
        }
    }
}

/// A process with its standard error in a file. It is killed when this is dropped.
pub(crate) struct Running {
    pub(crate) child: Child,
    log: PathBuf,
}

/// Keys and tables take seconds, so they are made once for each build of the binary.
fn template() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("template");
    let turn = File::create(folder.with_extension("lock")).unwrap();
    turn.lock().unwrap();
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    if modified(&folder.join("card.json")) < modified(ZKMCP.as_ref()) {
        _ = fs::remove_dir_all(&folder);
        let mut init = Command::new(ZKMCP);
        init.env("ZKMCP_DIR", &folder)
            .env_remove("ZKMCP_LEDGER_URL")
            .args(["init", "--server", "any", "--", ZKMCP, "bench-server"]);
        assert!(init.stdout(Stdio::null()).status().unwrap().success());
    }
    folder
}

impl Site {
    /// It is in `/tmp`, so that its paths are as deep and as long wherever the checkout is: a hidden
    /// pattern holds only so many separators, and a Unix socket's path only so many bytes.
    pub(crate) fn empty() -> Self {
        let folder = tempfile::Builder::new()
            .prefix("zkmcp-")
            .tempdir_in("/tmp")
            .unwrap();
        let ledger = std::env::var("ZKMCP_TEST_POSTGRES").ok().map(|url| {
            let schema = format!("site_{}", rand::random::<u64>());
            psql(&url, &format!("CREATE SCHEMA {schema}"));
            format!("{url}?options=-csearch_path%3D{schema}")
        });
        Self {
            root: folder.path().canonicalize().unwrap(),
            _folder: folder,
            names: AtomicUsize::new(0),
            ledger,
        }
    }

    /// With keys, and no sources yet.
    pub(crate) fn with_keys() -> Self {
        let site = Self::empty();
        let template = template();
        for folder in ["keys", "state"] {
            fs::create_dir_all(site.path("zkmcp").join(folder)).unwrap();
            for file in template
                .join(folder)
                .read_dir()
                .unwrap()
                .map(Result::unwrap)
            {
                let copy = site.path("zkmcp").join(folder).join(file.file_name());
                match file.path().extension() {
                    Some(extension) if extension == "bin" => symlink(file.path(), copy).unwrap(),
                    _ if folder == "state" => {}
                    _ => _ = fs::copy(file.path(), copy).unwrap(),
                }
            }
        }
        site.configure("");
        site
    }

    pub(crate) fn new(facts: &str, policy: &str) -> Self {
        let site = Self::with_keys();
        site.write("zkmcp/facts.toml", facts);
        site.compile(policy);
        site
    }

    /// `examples/files`, with `/repo` moved into the site.
    pub(crate) fn files() -> Self {
        let site = Self::with_keys();
        fs::create_dir_all(site.path("repo/src")).unwrap();
        site.write(
            "zkmcp/facts.toml",
            include_str!("../../examples/files/facts.toml"),
        );
        site.compile(&site.moved(include_str!("../../examples/files/policy.cedar")));
        site
    }

    /// `examples/firm`, for the agent `default`.
    pub(crate) fn firm() -> Self {
        let site = Self::with_keys();
        site.write(
            "zkmcp/facts.toml",
            include_str!("../../examples/firm/facts.toml"),
        );
        site.write(
            "zkmcp/floor.cedar",
            include_str!("../../examples/firm/floor.cedar"),
        );
        site.compile(
            &include_str!("../../examples/firm/policy.cedar")
                .replace("\"assistant\"", "\"default\""),
        );
        site
    }

    /// The server `any`, whose every tool, prompt and resource is allowed but the tool `no`.
    pub(crate) fn open() -> Self {
        Self::new(
            "[servers.any.tools.\"*\"]\n[servers.any.tools.no]\n[servers.any.prompts.\"*\"]",
            "permit (principal, action, resource) unless { action == any::Action::\"no\" };",
        )
    }

    pub(crate) fn moved(&self, text: &str) -> String {
        text.replace("\"/repo", &format!("\"{}/repo", self.root.display()))
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub(crate) fn proving_key(&self) -> PathBuf {
        let files = self
            .path("zkmcp/keys")
            .read_dir()
            .unwrap()
            .map(|file| file.unwrap().path());
        let found: Vec<_> = files
            .filter(|path| path.to_str().unwrap().contains("/proving-"))
            .collect();
        <[_; 1]>::try_from(found).map(|[only]| only).unwrap()
    }

    pub(crate) fn fresh_name(&self, stem: &str) -> String {
        format!("{stem}-{}", self.names.fetch_add(1, Ordering::Relaxed))
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn write(&self, name: &str, text: impl ToString) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        let file = File::options()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(0o600)
            .open(self.path(name));
        file.unwrap()
            .write_all(text.to_string().as_bytes())
            .unwrap();
    }

    /// A puppet lists no tools unless its test does, so pins are off unless `text` speaks of them, or
    /// names a real server.
    pub(crate) fn configure(&self, text: &str) {
        let pins = if text.contains("pins") || text.contains("demo-server") {
            ""
        } else {
            "pins = \"off\"\n"
        };
        self.write("zkmcp/zkmcp.toml", format!("{pins}{text}"));
    }

    /// Runs SQL on its ledger. A test makes time pass by dating what is there earlier.
    pub(crate) fn alter_ledger(&self, statement: &str) {
        if let Some(url) = &self.ledger {
            psql(url, statement);
        } else {
            let file = rusqlite::Connection::open(self.path("zkmcp/state/ledger.sqlite")).unwrap();
            file.execute_batch(statement).unwrap();
        }
    }

    pub(crate) fn compile(&self, policy: &str) -> Value {
        self.write("zkmcp/policy.cedar", policy);
        self.json("policy compile")
    }

    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env("ZKMCP_DIR", self.path("zkmcp"))
            .env_remove("ZKMCP_LOG");
        command.env(
            "ZKMCP_LEDGER_URL",
            self.ledger.as_deref().unwrap_or_default(),
        );
        // No test sees the clients or the keyring of whoever runs it.
        command
            .env("HOME", self.path("home"))
            .env("DBUS_SESSION_BUS_ADDRESS", "unix:path=/nonexistent");
        for name in [
            "XDG_CONFIG_HOME",
            "CLAUDE_CONFIG_DIR",
            "CODEX_HOME",
            "GEMINI_CLI_HOME",
        ] {
            command.env_remove(name);
        }
        command
    }

    /// `zkmcp`, with the words of `line` as its arguments.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = self.program(ZKMCP);
        command.args(line.split_whitespace());
        command
    }

    pub(crate) fn run(&self, line: &str) -> Ran {
        self.command(line).output().unwrap().into()
    }

    /// What a command writes to a person's terminal.
    pub(crate) fn at_terminal(&self, line: &str) -> String {
        let ours = pty::openpt(
            pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY | pty::OpenptFlags::CLOEXEC,
        )
        .unwrap();
        pty::grantpt(&ours)
            .and_then(|()| pty::unlockpt(&ours))
            .unwrap();
        let name = pty::ptsname(&ours, []).unwrap().into_string().unwrap();
        let theirs = || File::options().read(true).write(true).open(&name).unwrap();
        let mut running = self.start(self.command(line).stdin(theirs()).stdout(theirs()));
        let mut shown = Vec::new();
        // The end of a terminal's output is an error to its reader.
        _ = File::from(ours).read_to_end(&mut shown);
        assert_eq!(running.exit_code(), Some(0));
        String::from_utf8(shown).unwrap()
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub(crate) fn ok(&self, line: &str) -> String {
        let Ran { code, out, err } = self.run(line);
        assert_eq!(code, 0, "zkmcp {line}:\n{out}{err}");
        out
    }

    #[track_caller]
    pub(crate) fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    #[track_caller]
    pub(crate) fn fails(&self, line: &str, status: i32, saying: &str) {
        let Ran { code, out, err } = self.run(line);
        assert_eq!(code, status, "zkmcp {line}:\n{out}{err}");
        assert_has(out + &err, saying);
    }

    pub(crate) fn start(&self, command: &mut Command) -> Running {
        let log = self.path(&self.fresh_name("log"));
        Running {
            child: command.stderr(File::create(&log).unwrap()).spawn().unwrap(),
            log,
        }
    }

    /// One field of each decision, oldest first.
    pub(crate) fn decisions(&self, field: &str) -> Vec<Value> {
        self.json("ledger list")
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row[field].clone())
            .collect()
    }

    /// Exports the ledger to `ledger.jsonl`, which must verify.
    #[track_caller]
    pub(crate) fn audit(&self) -> Value {
        self.write("ledger.jsonl", self.ok("ledger export"));
        self.json(&format!("verify --card {CARD} --ledger ledger.jsonl"))["ledger"].clone()
    }
}

impl Running {
    pub(crate) fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    /// Waits for a line of the log that holds `lead`, and returns the rest of that line.
    #[track_caller]
    pub(crate) fn says(&mut self, lead: &str) -> String {
        eventually(lead, || {
            let ended = self.child.try_wait().unwrap();
            let log = self.log();
            let rest = log
                .split_once(lead)
                .and_then(|(_, rest)| Some(rest.split_once('\n')?.0.to_owned()));
            assert!(
                rest.is_some() || ended.is_none(),
                "it ended without saying {lead:?}:\n{log}"
            );
            rest
        })
    }

    pub(crate) fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.child), signal)
            .unwrap();
    }

    pub(crate) fn exit_code(&mut self) -> Option<i32> {
        eventually("the process ends", || self.child.try_wait().unwrap()).code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = (self.child.kill(), self.child.wait());
        if std::thread::panicking() {
            println!(
                "the log of process {}:\n{:.6000}",
                self.child.id(),
                self.log()
            );
        }
    }
}
