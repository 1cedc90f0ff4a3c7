//! A throwaway directory, and this program run on it as a user would run it.

use std::{
    fs,
    path::PathBuf,
    process::{Command, Output},
};

use zkmcp_directory::{Directory, OperatorError};

pub(crate) struct Scratch(tempfile::TempDir);

impl Scratch {
    /// A directory with these files, after `init` for `server`, which is this program with `arguments`.
    pub(crate) fn init(
        files: &[(&str, &str)],
        server: &str,
        arguments: &[&str],
    ) -> Result<Self, OperatorError> {
        let scratch = Self(tempfile::Builder::new().prefix("zkmcp-").tempdir()?);
        fs::create_dir(scratch.file("zkmcp"))?;
        for (name, text) in files {
            fs::write(scratch.file("zkmcp").join(name), text)?;
        }
        let program = std::env::current_exe()?.display().to_string();
        scratch.succeed(&[&["init", "--server", server, "--", &program], arguments].concat())?;
        Ok(scratch)
    }

    /// A path beside the directory, where commands run.
    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn directory(&self) -> Result<Directory, OperatorError> {
        Directory::new(Some(self.file("zkmcp")))
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Result<Command, OperatorError> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args(arguments)
            .current_dir(self.0.path())
            .env("ZKMCP_DIR", self.file("zkmcp"));
        // What is done here must stay out of a real ledger.
        command.env_remove(zkmcp_directory::config::LEDGER_URL);
        Ok(command)
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Result<Output, OperatorError> {
        Ok(self.command(arguments)?.output()?)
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
