//! An approver's key: an `age` file under a passphrase.

use std::{
    io::IsTerminal,
    path::{Path, PathBuf},
};

use age::{DecryptError, scrypt, secrecy::SecretString};
use zeroize::Zeroizing;
use zkmcp_receipt::{PublicKey, SecretKey};

use crate::{
    cli::{Passphrase, Signer},
    directory::{self, Directory, Readers},
    failure::{At, Failure},
    output::note,
};

/// The logarithm of scrypt's cost: each guess takes 256 MiB.
const WORK: u8 = 18;
const MAX_WORK: u8 = 20;
const MAX_FILE_BYTES: u64 = 4 << 10;
const SHORT: usize = 12;

pub(crate) struct Locked {
    path: PathBuf,
    text: String,
}

impl Locked {
    pub(crate) fn path(directory: &Directory, name: &str) -> PathBuf {
        directory.file(format!("keys/approvers/{name}.age"))
    }

    pub(super) fn create(path: &Path, passphrase: &Passphrase) -> Result<PublicKey, Failure> {
        let words = passphrase.read("A passphrase for the new key: ")?;
        if passphrase.passphrase_file.is_none() && words != passphrase.read("The same again: ")? {
            return Err(Failure::wrong("the two passphrases differ"));
        }
        if words.chars().count() < SHORT {
            note("zkmcp: this passphrase is short, and whoever can read the key's file can try guesses");
        }
        let key = SecretKey::generate();
        let mut recipient = scrypt::Recipient::new(SecretString::from(words.as_str()));
        recipient.set_work_factor(WORK);
        directory::write(
            path,
            age::encrypt_and_armor(&recipient, key.to_file_text().as_bytes()).at(path)?,
            Readers::Owner,
        )?;
        Ok(key.public())
    }

    fn read(path: PathBuf) -> Result<Self, Failure> {
        Ok(Self { text: directory::read(&path, MAX_FILE_BYTES)?, path })
    }

    pub(crate) fn of(directory: &Directory, name: &str) -> Result<Self, Failure> {
        let known = super::approvers::find(directory, name)?;
        let path = Some(Self::path(directory, &known)).filter(|path| path.exists());
        Self::read(path.ok_or_else(|| {
            Failure::Wrong(format!("{known}'s key is not on this machine; name it with --key"))
        })?)
    }

    pub(super) fn of_signer(directory: &Directory, signer: &Signer) -> Result<Self, Failure> {
        signer
            .key
            .clone()
            .map_or_else(|| Self::of(directory, signer.name.as_deref().unwrap_or_default()), Self::read)
    }

    pub(crate) fn unlock(&self, passphrase: &str) -> Result<SecretKey, Failure> {
        let mut identity = scrypt::Identity::new(SecretString::from(passphrase.trim()));
        identity.set_max_work_factor(MAX_WORK);
        let bytes = match age::decrypt(&identity, self.text.trim().as_bytes()) {
            Err(DecryptError::DecryptionFailed) => return Err(Failure::No("the passphrase is wrong".into())),
            bytes => Zeroizing::new(
                bytes.map_err(|error| format!("it is not an approver's key: {error}")).at(&self.path)?,
            ),
        };
        SecretKey::from_file_text(str::from_utf8(&bytes).at(&self.path)?).at(&self.path)
    }

    pub(super) fn ask(&self, passphrase: &Passphrase) -> Result<SecretKey, Failure> {
        self.unlock(&passphrase.read("Your passphrase, to approve this call: ")?)
    }
}

impl Passphrase {
    /// White space at either end is no part of it.
    fn read(&self, prompt: &str) -> Result<Zeroizing<String>, Failure> {
        let text = Zeroizing::new(match &self.passphrase_file {
            Some(path) => directory::read(path, MAX_FILE_BYTES)?,
            None if std::io::stdin().is_terminal() => rpassword::prompt_password(prompt)?,
            None => {
                return Err(Failure::wrong(
                    "there is no terminal to ask for the passphrase on; give --passphrase-file",
                ));
            }
        });
        match text.trim().lines().count() {
            1 => Ok(Zeroizing::new(text.trim().into())),
            0 => Err(Failure::wrong("the passphrase is empty")),
            _ => Err(Failure::wrong("the passphrase's file has several lines; it must have one")),
        }
    }
}
