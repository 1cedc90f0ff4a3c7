//! Taking zkMCP out of clients' files. It needs no card or key, so it works when nothing else does.

use std::path::PathBuf;

use zkmcp_directory::{
    Directory, OperatorError,
    config::{Config, Managed},
    entries::{ClientApp, Touched, WrapRecord, digest},
    ledger,
};
use zkmcp_facts::HOST;
use zkmcp_receipt::Notice;

use crate::{
    document::Replacement,
    file::{ClientFile, exact_text},
    frontend::Frontend,
    hook::{administrators::AdministratorsHook, edit::without_hook, entry as hook_entry, examine},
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
    unwrapping.check_hooks_may_go(&files)?;
    let outcome = unwrapping.unwrap_files(&files);
    unwrapping.list_others(&files);
    outcome
}

/// What was put behind us in a file, as the policy names it.
fn servers(touched: &Touched) -> Vec<&str> {
    let wrapped = touched.entries.iter().map(|made| made.server.as_str());
    wrapped.chain(touched.hook.as_ref().map(|_| HOST)).collect()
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

    /// The client's files of servers, and those of its files of hooks that have or had ours.
    fn usual_places(&self, client: ClientApp) -> Result<Vec<PathBuf>, OperatorError> {
        let mut places = client.places();
        let Some(habits) = client.hook_habits() else {
            return Ok(places);
        };
        for place in habits.places(&std::env::current_dir()?) {
            let is_recorded = self.record.files.iter().any(|file| file.place() == place);
            let has_hook = examine::settings(client, &place)
                .is_ok_and(|file| !hook_entry::all(habits, &file.value).is_empty());
            let is_administrators = client
                .admin_habits()
                .is_some_and(|admin| admin.hooks_place() == place);
            if (is_recorded || has_hook && !is_administrators) && !places.contains(&place) {
                places.push(place);
            }
        }
        Ok(places)
    }

    /// The files that had only the hook and are gone, as empty ones, so that they can be forgotten.
    fn lost_hooks<'t>(
        &self,
        recorded: impl Iterator<Item = &'t Touched>,
    ) -> Result<Vec<ClientFile>, OperatorError> {
        let read_words = self.frontend.read_words;
        recorded
            .filter(|touched| touched.entries.is_empty() && !touched.path.exists())
            .map(|touched| {
                ClientFile::parse(touched.client, &touched.path, String::new(), read_words)
            })
            .collect()
    }

    fn files(&self) -> Result<Vec<ClientFile>, OperatorError> {
        let read_words = self.frontend.read_words;
        if let UnwrapScope::Files { client, file } = &self.request.scope {
            let places = match file {
                Some(file) => vec![file.clone()],
                None => self.usual_places(*client)?,
            };
            let is_asked_for =
                |touched: &&Touched| places.iter().any(|place| touched.place() == place);
            let mut files = self.lost_hooks(self.record.files.iter().filter(is_asked_for))?;
            if files.is_empty() {
                return ClientFile::some(*client, &places, read_words);
            }
            files.extend(ClientFile::existing(*client, &places, read_words)?);
            return Ok(files);
        }
        let mut files = self.lost_hooks(self.recorded())?;
        for touched in self.recorded().filter(|touched| touched.path.exists()) {
            files.push(ClientFile::recorded(touched, read_words)?);
        }
        if files.is_empty() {
            self.frontend.say("There is no file to unwrap.");
        }
        Ok(files)
    }

    fn check_hooks_may_go(&self, files: &[ClientFile]) -> Result<(), OperatorError> {
        let Some(managed) = Managed::read()? else {
            return Ok(());
        };
        for ClientFile { client, path, .. } in files {
            let has_hook = self
                .record
                .file(path)
                .is_some_and(|file| file.hook.is_some());
            if has_hook
                && managed.hook.required.contains(client)
                && AdministratorsHook::find(*client, &self.record).is_none()
            {
                return Err(OperatorError::No(format!(
                    "{} requires the hook in {client}, so nothing was written",
                    managed.path().display()
                )));
            }
        }
        Ok(())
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
        let is_missed = |touched: &&Touched| !touched.path.exists() && !touched.entries.is_empty();
        for touched in self.recorded().filter(is_missed) {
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
            return file.holding(text).map(Some);
        }
        Ok(None)
    }

    fn without_us(&self, file: &ClientFile) -> Result<String, OperatorError> {
        let Self {
            record, frontend, ..
        } = self;
        let us = Ourselves::new(self.directory, None)?;
        let hook = record.file(&file.path).and_then(|file| file.hook.as_ref());
        let mut changes = vec![Replacement {
            at: &[],
            value: without_hook(file, &us, hook),
        }];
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
            let touched = record.take(&file.path);
            let hook = touched.as_ref().and_then(|touched| touched.hook.as_ref());
            if let Some(topmost) = hook.and_then(|hook| hook.created.as_ref())
                && matches!(text.trim(), "" | "{}")
                && file.path.exists()
            {
                file.remove(topmost, frontend)?;
            } else if file.text != *text {
                let backup = directory.file(file.back_up(directory)?);
                file.replace(text, &backup, frontend)?;
            }
            record.save(directory)?;
            if let Some(touched) = touched
                && let Err(failure) = self.note_in_ledger(file, &touched)
            {
                (frontend.warn)(&format!("this is not in the ledger: {failure}"));
            }
        }
        Ok(())
    }

    fn note_in_ledger(&self, file: &ClientFile, touched: &Touched) -> Result<(), OperatorError> {
        let config = Config::load(self.directory)?;
        for server in servers(touched) {
            ledger::note(&config, Notice::ClientUnwrapped, server, file.title())?;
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
            frontend.say(format_args!(
                "  {} ({}): {}",
                touched.place().display(),
                touched.client,
                servers(touched).join(", ")
            ));
        }
    }
}
