//! Taking zkMCP out of clients' files. It needs no card or key, so it works when nothing else does.

use zkmcp_directory::{
    Directory, OperatorError,
    config::Config,
    entries::{Made, Touched, WrapRecord, digest},
    ledger,
};
use zkmcp_receipt::Notice;

use crate::{
    document::Replacement,
    file::{ClientFile, exact_text},
    frontend::Frontend,
    kind::{EntryKind, Wrapped},
    request::{Consent, UnwrapRequest, UnwrapScope},
    rewrite::Ourselves,
};

struct Unwrapping<'a> {
    directory: &'a Directory,
    record: WrapRecord,
    request: &'a UnwrapRequest,
    frontend: &'a Frontend<'a>,
}

/// A file, and the text that it is to have.
struct Unwrapped<'a> {
    file: &'a ClientFile,
    text: String,
}

pub fn unwrap(
    directory: &Directory,
    request: &UnwrapRequest,
    frontend: &Frontend,
) -> Result<(), OperatorError> {
    let record = WrapRecord::read(directory)?;
    let unwrapping = Unwrapping {
        directory,
        record,
        request,
        frontend,
    };
    // Whatever comes of it, a person hears of what is still wrapped.
    let files = unwrapping
        .files()
        .inspect_err(|_| unwrapping.list_others(&[]))?;
    let outcome = unwrapping.unwrap_files(&files);
    unwrapping.list_others(&files);
    outcome
}

impl Unwrapping<'_> {
    /// The files that are asked for by way of our record.
    fn recorded(&self) -> impl Iterator<Item = &Touched> {
        self.record
            .files
            .iter()
            .filter(|touched| match self.request.scope {
                UnwrapScope::Files { .. } => false,
                UnwrapScope::Recorded(client) => {
                    client.is_none_or(|client| client == touched.client)
                }
            })
    }

    fn files(&self) -> Result<Vec<ClientFile>, OperatorError> {
        let read_words = self.frontend.read_words;
        if let UnwrapScope::Files { client, file } = &self.request.scope {
            return ClientFile::all(*client, file.as_deref(), read_words);
        }
        let mut files = Vec::new();
        for touched in self.recorded().filter(|touched| touched.path.exists()) {
            files.push(ClientFile::read(touched.client, &touched.path, read_words)?);
        }
        if files.is_empty() {
            self.frontend.say("There is no file to unwrap.");
        }
        Ok(files)
    }

    fn unwrap_files(&self, files: &[ClientFile]) -> Result<(), OperatorError> {
        let Self {
            frontend, request, ..
        } = self;
        let mut plans = Vec::new();
        for file in files {
            let text = self.without_us(self.pristine(file)?.as_ref().unwrap_or(file))?;
            file.show(&text, frontend);
            if text != file.text || self.record.file(&file.path).is_some() {
                plans.push(Unwrapped { file, text });
            }
        }
        // Its disk may come back, and a remote entry cannot be unwrapped without our record, so
        // that stays.
        for touched in self.recorded().filter(|touched| !touched.path.exists()) {
            let path = touched.path.display();
            frontend.say(format_args!(
                "{path}: it was wrapped, and is not there now."
            ));
        }
        if plans.is_empty() || request.consent == Consent::DryRun {
            return Ok(());
        }
        let changes_a_file = plans.iter().any(|plan| plan.text != plan.file.text);
        if changes_a_file {
            frontend.confirm(request.consent, "Write this?")?;
        }
        self.write(&plans)?;
        if changes_a_file {
            frontend.say(
                "Restart the client. The directory keeps each server's facts, policy and ledger.",
            );
        }
        Ok(())
    }

    /// The file as it was before we wrapped it, if nobody else has changed it since.
    fn pristine(&self, file: &ClientFile) -> Result<Option<ClientFile>, OperatorError> {
        if let Some(touched) = self.record.file(&file.path)
            && touched.digest == digest(&file.text)
            && let Some(backup) = &touched.pristine
            && let Ok(text) = exact_text(&self.directory.file(backup))
        {
            return Ok(Some(ClientFile::parse(
                file.client,
                &file.path,
                text,
                file.read_words,
            )?));
        }
        Ok(None)
    }

    fn without_us(&self, file: &ClientFile) -> Result<String, OperatorError> {
        let Self {
            record, frontend, ..
        } = self;
        let us = Ourselves::new(self.directory)?;
        let mut changes = Vec::new();
        for entry in &file.entries {
            let earlier = record.made(&file.path, &entry.at);
            match &entry.kind {
                Ok(EntryKind::Wrapped(Wrapped {
                    server, command, ..
                })) => {
                    let is_ours = earlier.is_some()
                        || entry.value.get("args") == Some(&us.arguments(server, command));
                    match entry.unwrapped(command, earlier).filter(|_| is_ours) {
                        Some(value) => changes.push(Replacement {
                            at: &entry.at,
                            value,
                        }),
                        None => file.leaves(
                            entry,
                            "it was wrapped by hand, or for another --dir",
                            frontend,
                        ),
                    }
                }
                Err(why) if earlier.is_some() => file.leaves(entry, why, frontend),
                _ => {}
            }
        }
        file.with(&changes)
    }

    fn write(&self, plans: &[Unwrapped]) -> Result<(), OperatorError> {
        let Self {
            directory,
            frontend,
            ..
        } = self;
        let _lock = directory.lock()?;
        let mut record = WrapRecord::read(directory)?;
        for Unwrapped { file, text } in plans {
            if file.text != *text {
                let backup = directory.file(file.back_up(directory)?);
                file.replace(text, &backup, frontend)?;
            }
            let made = record
                .take(&file.path)
                .map(|touched| touched.entries)
                .unwrap_or_default();
            record.save(directory)?;
            if let Err(failure) = self.note_in_ledger(file, &made) {
                (frontend.warn)(&format!("this is not in the ledger: {failure}"));
            }
        }
        Ok(())
    }

    fn note_in_ledger(&self, file: &ClientFile, entries: &[Made]) -> Result<(), OperatorError> {
        let config = Config::load(self.directory)?;
        for made in entries {
            ledger::note(&config, Notice::ClientUnwrapped, &made.server, file.title())?;
        }
        Ok(())
    }

    fn list_others(&self, files: &[ClientFile]) {
        let Self {
            record, frontend, ..
        } = self;
        let is_other = |touched: &&Touched| {
            touched.path.exists() && files.iter().all(|file| file.path != touched.path)
        };
        let others: Vec<_> = record.files.iter().filter(is_other).collect();
        if others.is_empty() {
            return;
        }
        frontend.say("\nThese are still wrapped, and `zkmcp unwrap-config --all` unwraps them:");
        for touched in others {
            let servers: Vec<_> = touched
                .entries
                .iter()
                .map(|made| made.server.as_str())
                .collect();
            frontend.say(format_args!(
                "  {} ({}): {}",
                touched.place().display(),
                touched.client,
                servers.join(", ")
            ));
        }
    }
}
