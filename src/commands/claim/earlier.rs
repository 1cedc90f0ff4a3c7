//! Proofs that need not be made again.
//!
//! A shell empties `> FILE` before the command starts, so a run cannot go on from its own output.
//! It therefore copies each new line to a journal in the state folder, which it removes at its end.
//! A journal holds proofs and no rule or fact. Nothing here is trusted: each proof is verified again.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Seek, Take, Write},
    path::{Path, PathBuf},
};

use zkmcp_directory::{
    At, OperatorError,
    files::{self, Readers},
};
use zkmcp_evidence::{CallLine, CallResult, ClaimHeader, MAX_LINE_BYTES};
use zkmcp_receipt::{Documents, Proof};

pub(super) struct Earlier {
    pub(super) proofs: EarlierProofs,
    pub(super) journal: Journal,
}

impl Earlier {
    pub(super) fn open(
        state_dir: &Path,
        header: &ClaimHeader,
        resumed: Option<&Path>,
    ) -> Result<Self, OperatorError> {
        let mut sources = Vec::new();
        if let Some(path) = resumed {
            sources.push(open_resumed(path, header)?);
        }
        let name = format!(
            "claim-{:.18}-{:.18}.jsonl",
            header.id.to_string(),
            header.verifying_key.fingerprint().to_string()
        );
        let journal = Journal::open(state_dir.join(name))?;
        let written = File::open(&journal.path).and_then(Source::new);
        sources.push(written.at(&journal.path)?);
        Ok(Self {
            proofs: EarlierProofs(sources),
            journal,
        })
    }
}

fn open_resumed(path: &Path, header: &ClaimHeader) -> Result<Source, OperatorError> {
    let mut file = File::open(path).at(path)?;
    let Some(first) = Documents::new(&file).at(path)?.next() else {
        return Err("it is empty; the output must go to another file than --resume names").at(path);
    };
    let theirs = ClaimHeader::parse(first.at(path)?.json.get()).at(path)?;
    if theirs.id != header.id {
        let why = "it is the proof of another claim, or the cards' facts have changed since; \
                   prove without --resume";
        return Err(why).at(path);
    }
    if theirs.verifying_key != header.verifying_key {
        return Err("it was made under other keys; prove without --resume").at(path);
    }
    file.rewind().and_then(|()| Source::new(file)).at(path)
}

pub(super) struct EarlierProofs(Vec<Source>);

impl EarlierProofs {
    /// It must be asked in the order of the log.
    pub(super) fn take(&mut self, entry: u64) -> io::Result<Option<Vec<Vec<Proof>>>> {
        for source in &mut self.0 {
            if let Some(CallResult::Proved(proofs)) = source.take(entry)? {
                return Ok(Some(proofs));
            }
        }
        Ok(None)
    }
}

/// A file's lines, as long as it was when it was opened.
struct Source {
    reader: BufReader<Take<File>>,
    ahead: Option<CallLine>,
}

impl Source {
    fn new(file: File) -> io::Result<Self> {
        let length = file.metadata()?.len();
        Ok(Self {
            reader: BufReader::new(file.take(length)),
            ahead: None,
        })
    }

    /// A line that is cut or damaged is passed over, and its call is proved again.
    fn take(&mut self, entry: u64) -> io::Result<Option<CallResult>> {
        while self.ahead.as_ref().is_none_or(|line| line.entry < entry) {
            let mut bytes = Vec::new();
            let mut line = self.reader.by_ref().take(MAX_LINE_BYTES as u64);
            if line.read_until(b'\n', &mut bytes)? == 0 {
                return Ok(None);
            }
            self.ahead = CallLine::parse(&String::from_utf8_lossy(&bytes)).ok();
        }
        let found = self.ahead.take_if(|line| line.entry == entry);
        Ok(found.map(|line| line.result))
    }
}

pub(super) struct Journal {
    path: PathBuf,
    file: File,
}

impl Journal {
    fn open(path: PathBuf) -> Result<Self, OperatorError> {
        let mut options = files::options(Readers::Owner);
        let file = options.append(true).create(true).open(&path).at(&path)?;
        let mut journal = Self { path, file };
        // A run that was killed may have left half a line.
        journal.add("\n")?;
        Ok(journal)
    }

    pub(super) fn add(&mut self, lines: &str) -> Result<(), OperatorError> {
        self.file.write_all(lines.as_bytes()).at(&self.path)
    }

    pub(super) fn remove(self) -> Result<(), OperatorError> {
        match fs::remove_file(&self.path) {
            // Another run of the same claim has ended first.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.at(&self.path),
        }
    }
}
