//! A throwaway directory, and this program run on it as a user would run it.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
};

use serde_json::{Value, json};
use zkmcp_directory::{Directory, OperatorError, layout};

pub(crate) struct Scratch {
    folder: tempfile::TempDir,
    program: PathBuf,
}

impl Scratch {
    /// A directory with these files, after `init` for `server`, which is this program with `arguments`.
    pub(crate) fn init(
        files: &[(&str, &str)],
        server: &str,
        arguments: &[&str],
    ) -> Result<Self, OperatorError> {
        Self::init_with(&std::env::current_exe()?, files, server, arguments)
    }

    /// The same, with any build of this program.
    pub(crate) fn init_with(
        program: &Path,
        files: &[(&str, &str)],
        server: &str,
        arguments: &[&str],
    ) -> Result<Self, OperatorError> {
        let scratch = Self {
            folder: tempfile::Builder::new().prefix("zkmcp-").tempdir()?,
            program: program.into(),
        };
        fs::create_dir(scratch.file("zkmcp"))?;
        for (name, text) in files {
            fs::write(scratch.file("zkmcp").join(name), text)?;
        }
        let program = program.display().to_string();
        scratch.succeed(&[&["init", "--server", server, "--", &program], arguments].concat())?;
        Ok(scratch)
    }

    /// A path beside the directory, where commands run.
    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn directory(&self) -> Result<Directory, OperatorError> {
        Directory::new(Some(self.file("zkmcp")))
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Result<Command, OperatorError> {
        let mut command = Command::new(&self.program);
        command
            .args(arguments)
            .current_dir(self.folder.path())
            .env("ZKMCP_DIR", self.file("zkmcp"));
        // What is done here must stay out of a real ledger.
        command.env_remove(zkmcp_directory::config::LEDGER_URL);
        Ok(command)
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Result<Output, OperatorError> {
        Ok(self.command(arguments)?.output()?)
    }

    /// Adds `[host]` and these rules to the policy, and makes the folder `project` with a source and a secret.
    pub(crate) fn add_host(&self, rules: &str) -> Result<(), OperatorError> {
        for (name, more) in [(layout::FACTS, "[host]"), (layout::POLICY, rules)] {
            let mut file = fs::File::options()
                .append(true)
                .open(self.directory()?.file(name))?;
            writeln!(file, "\n{more}")?;
        }
        fs::create_dir_all(self.file("project"))?;
        fs::write(self.file("project/notes.md"), "The hearing is on Monday.\n")?;
        fs::write(self.file("project/.env"), "BANK_TOKEN=example\n")?;
        self.succeed(&["policy", "compile"]).map(drop)
    }

    /// Starts the hook as Claude Code would, in `project`, before a call of one of its own tools.
    pub(crate) fn start_hook(&self, tool: &str, input: &Value) -> Result<Child, OperatorError> {
        let event = json!({
            "hook_event_name": "PreToolUse",
            "session_id": "scratch",
            "cwd": self.file("project").to_string_lossy(),
            "tool_name": tool,
            "tool_input": input,
        });
        let mut hook =
            self.command(&["hook", "--client", "claude-code", "--workspace", "project"])?;
        hook.env_remove("CLAUDE_PROJECT_DIR")
            .env_remove("ZKMCP_LOG");
        let mut hook = hook
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        if let Some(mut input) = hook.stdin.take() {
            input.write_all(event.to_string().as_bytes())?;
        }
        Ok(hook)
    }

    /// Its standard output.
    pub(crate) fn succeed(&self, arguments: &[&str]) -> Result<String, OperatorError> {
        let output = self.run(arguments)?;
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        if output.status.success() {
            Ok(stdout.into())
        } else {
            Err(OperatorError::No(format!(
                "`zkmcp {}` failed:\n{stdout}{stderr}",
                arguments.join(" ")
            )))
        }
    }
}
