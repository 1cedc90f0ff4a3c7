//! `zkmcp unwrap-config`. It needs no card or key, so it works when nothing else does.

use zkmcp_directory::{
    Directory, OperatorError,
    config::Config,
    entries::{Touched, WrapRecord, digest},
    ledger,
};
use zkmcp_receipt::Notice;

use super::{File, Kind, Ourselves, Wrapped, exact_text, is_agreed};
use crate::{
    cli::UnwrapConfig,
    commands::exit::Exit,
    terminal::output::{note, say},
};

pub(crate) fn unwrap(directory: &Directory, arguments: &UnwrapConfig) -> Exit {
    let record = WrapRecord::read(directory)?;
    let found = match arguments.client {
        Some(client) if !arguments.all => File::all(client, &arguments.files),
        _ => recorded_files(&record, arguments),
    };
    let paths: Vec<_> = found.iter().flatten().map(|file| file.path.clone()).collect();
    let outcome = found.and_then(|files| unwrap_files(directory, &record, files, arguments));
    let is_other = |touched: &&Touched| !paths.contains(&touched.path) && touched.path.exists();
    list_others(&Vec::from_iter(record.files.iter().filter(is_other)));
    outcome
}

fn is_chosen(touched: &Touched, arguments: &UnwrapConfig) -> bool {
    arguments.all && arguments.client.is_none_or(|client| client == touched.client)
}

fn recorded_files(record: &WrapRecord, arguments: &UnwrapConfig) -> Result<Vec<File>, OperatorError> {
    let chosen = record.files.iter().filter(|touched| is_chosen(touched, arguments) && touched.path.exists());
    let files: Vec<_> =
        chosen.map(|touched| File::read(touched.client, &touched.path)).collect::<Result<_, _>>()?;
    if files.is_empty() {
        say("There is no file to unwrap.");
    }
    Ok(files)
}

fn list_others(others: &[&Touched]) {
    if others.is_empty() {
        return;
    }
    say("\nThese are still wrapped, and `zkmcp unwrap-config --all` unwraps them:");
    for touched in others {
        let servers: Vec<_> = touched.entries.iter().map(|made| made.server.as_str()).collect();
        say(format_args!("  {} ({}): {}", touched.place().display(), touched.client, servers.join(", ")));
    }
}

fn unwrap_files(
    directory: &Directory,
    record: &WrapRecord,
    files: Vec<File>,
    arguments: &UnwrapConfig,
) -> Exit {
    let mut plans = Vec::new();
    for file in files {
        let untouched = record.file(&file.path).filter(|touched| touched.digest == digest(&file.text));
        let pristine =
            untouched.and_then(|touched| exact_text(&directory.file(touched.pristine.as_ref()?)).ok());
        let restored = pristine.map(|text| File::parse(file.client, &file.path, text)).transpose()?;
        let new = without_us(restored.as_ref().unwrap_or(&file), &Ourselves::new(directory)?, record)?;
        file.show(&new);
        plans.push((file, new));
    }
    // Its disk may come back, and a remote entry cannot be unwrapped without our record, so that stays.
    for touched in
        record.files.iter().filter(|touched| is_chosen(touched, arguments) && !touched.path.exists())
    {
        say(format_args!("{}: it was wrapped, and is not there now.", touched.path.display()));
    }
    plans.retain(|(file, new)| file.text != *new || record.file(&file.path).is_some());
    let changes = plans.iter().any(|(file, new)| file.text != *new);
    if plans.is_empty() || arguments.files.dry_run || changes && !is_agreed(&arguments.files, "Write this?")?
    {
        return Ok(0);
    }
    let _lock = directory.lock()?;
    let mut record = WrapRecord::read(directory)?;
    for (file, new) in plans {
        if file.text != new {
            file.replace(&new, &directory.file(file.back_up(directory)?))?;
        }
        let made = record.take(&file.path).map(|touched| touched.entries).unwrap_or_default();
        record.save(directory)?;
        let detail = format!("{}: {}", file.client, file.path.display());
        let noted = Config::load(directory).and_then(|config| {
            made.iter().try_for_each(|made| {
                ledger::note(&config, Notice::ClientUnwrapped, &made.server, detail.clone())
            })
        });
        noted.unwrap_or_else(|failure| {
            note(format_args!("zkmcp: this is not in the ledger: {}", failure.message()))
        });
    }
    if changes {
        say("Restart the client. The directory keeps each server's facts, policy and ledger.");
    }
    Ok(0)
}

fn without_us(file: &File, us: &Ourselves, record: &WrapRecord) -> Result<String, OperatorError> {
    let mut changes = Vec::new();
    for entry in &file.entries {
        let earlier = record.made(&file.path, &entry.at);
        match &entry.kind {
            Ok(Kind::Wrapped(Wrapped { server, command, .. })) => {
                let is_ours =
                    earlier.is_some() || entry.value.get("args") == Some(&us.arguments(server, command));
                match entry.unwrapped(command, earlier).filter(|_| is_ours) {
                    Some(value) => changes.push((&entry.at, value)),
                    None => file.leaves(entry, "it was wrapped by hand, or for another --dir"),
                }
            }
            Err(why) if earlier.is_some() => file.leaves(entry, why),
            _ => {}
        }
    }
    file.with(changes.iter().map(|(at, value)| (*at, value)))
}
