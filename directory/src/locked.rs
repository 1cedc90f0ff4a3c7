//! An approver's key: an `age` file under a passphrase.

use std::path::{Path, PathBuf};

use age::{DecryptError, scrypt, secrecy::SecretString};
use zeroize::Zeroizing;
use zkmcp_receipt::{PublicKey, SecretKey};

use crate::{
    approvers,
    error::{At, OperatorError},
    files::{self, Readers},
    layout::Directory,
};

/// The logarithm of scrypt's cost: each guess takes 256 MiB.
const WORK: u8 = 18;
const MAX_WORK: u8 = 20;
const MAX_FILE_BYTES: u64 = 4 << 10;

pub struct Locked {
    path: PathBuf,
    text: String,
}

impl Locked {
    pub fn path(directory: &Directory, name: &str) -> PathBuf {
        directory.file(format!("keys/approvers/{name}.age"))
    }

    pub fn create(path: &Path, passphrase: &str) -> Result<PublicKey, OperatorError> {
        let key = SecretKey::generate();
        let mut recipient = scrypt::Recipient::new(SecretString::from(passphrase));
        recipient.set_work_factor(WORK);
        files::write(
            path,
            age::encrypt_and_armor(&recipient, key.to_file_text().as_bytes()).at(path)?,
            Readers::Owner,
        )?;
        Ok(key.public())
    }

    pub fn read(path: PathBuf) -> Result<Self, OperatorError> {
        Ok(Self {
            text: files::read(&path, MAX_FILE_BYTES)?,
            path,
        })
    }

    pub fn of(directory: &Directory, name: &str) -> Result<Self, OperatorError> {
        let known = approvers::find(directory, name)?;
        let path = Some(Self::path(directory, &known)).filter(|path| path.exists());
        Self::read(path.ok_or_else(|| {
            OperatorError::Wrong(format!(
                "{known}'s key is not on this machine; name it with --key"
            ))
        })?)
    }

    pub fn unlock(&self, passphrase: &str) -> Result<SecretKey, OperatorError> {
        let mut identity = scrypt::Identity::new(SecretString::from(passphrase.trim()));
        identity.set_max_work_factor(MAX_WORK);
        let bytes = match age::decrypt(&identity, self.text.trim().as_bytes()) {
            Err(DecryptError::DecryptionFailed) => {
                return Err(OperatorError::No("the passphrase is wrong".into()));
            }
            bytes => Zeroizing::new(
                bytes
                    .map_err(|error| format!("it is not an approver's key: {error}"))
                    .at(&self.path)?,
            ),
        };
        SecretKey::from_file_text(str::from_utf8(&bytes).at(&self.path)?).at(&self.path)
    }
}
