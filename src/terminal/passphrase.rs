//! Asking for the passphrase of an approver's key.

use std::{
    io::IsTerminal,
    path::{Path, PathBuf},
};

use clap::Args;
use zeroize::Zeroizing;
use zkmcp_directory::{OperatorError, files, locked::Locked};
use zkmcp_receipt::{PublicKey, SecretKey};

use super::output::note;

#[derive(Args)]
pub(crate) struct Passphrase {
    /// A file with the passphrase, in place of the prompt
    #[arg(long, value_name = "FILE")]
    pub(crate) passphrase_file: Option<PathBuf>,
}

const MAX_FILE_BYTES: u64 = 4 << 10;
const SHORT: usize = 12;

impl Passphrase {
    pub(crate) fn create_key(&self, path: &Path) -> Result<PublicKey, OperatorError> {
        let words = self.read("A passphrase for the new key: ")?;
        if self.passphrase_file.is_none() && words != self.read("The same again: ")? {
            return Err(OperatorError::wrong("the two passphrases differ"));
        }
        if words.chars().count() < SHORT {
            note(
                "zkmcp: this passphrase is short, and whoever can read the key's file can try guesses",
            );
        }
        Locked::create(path, &words)
    }

    pub(crate) fn unlock(&self, locked: &Locked) -> Result<SecretKey, OperatorError> {
        locked.unlock(&self.read("Your passphrase, to approve this call: ")?)
    }

    /// White space at either end is no part of it.
    fn read(&self, prompt: &str) -> Result<Zeroizing<String>, OperatorError> {
        let text = Zeroizing::new(match &self.passphrase_file {
            Some(path) => files::read(path, MAX_FILE_BYTES)?,
            None if std::io::stdin().is_terminal() => rpassword::prompt_password(prompt)?,
            None => {
                return Err(OperatorError::wrong(
                    "there is no terminal to ask for the passphrase on; give --passphrase-file",
                ));
            }
        });
        match text.trim().lines().count() {
            1 => Ok(Zeroizing::new(text.trim().into())),
            0 => Err(OperatorError::wrong("the passphrase is empty")),
            _ => Err(OperatorError::wrong(
                "the passphrase's file has several lines; it must have one",
            )),
        }
    }
}
