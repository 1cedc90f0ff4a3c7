//! Whether `kill`, `pkill` or `killall` would reach a process of zkMCP's.

use std::fs;

use regex::RegexBuilder;

use crate::paths::PROGRAM;

/// Options of `pkill` and `killall` whose value is the next word.
const WITH_VALUE: [&str; 14] = [
    "-u",
    "-U",
    "-g",
    "-G",
    "-P",
    "-s",
    "-t",
    "--signal",
    "--user",
    "--euid",
    "--uid",
    "--parent",
    "--pgroup",
    "--session",
];

pub(super) fn would_signal_ours(program: &str, arguments: &[String]) -> bool {
    match program {
        "kill" => by_id(arguments),
        "pkill" | "killall" => by_name(program, arguments),
        "killall5" => true,
        _ => false,
    }
}

fn by_id(arguments: &[String]) -> bool {
    let targets = match arguments {
        // These only ask.
        [first, ..] if matches!(&**first, "-0" | "-l" | "-L") => return false,
        [option, _, targets @ ..] if matches!(&**option, "-s" | "-n" | "--signal") => targets,
        [signal, targets @ ..] if signal.starts_with('-') => targets,
        targets => targets,
    };
    let ours = running();
    targets.iter().any(|target| match target.parse::<i64>() {
        Ok(-1) => true,
        Ok(id) => ours
            .iter()
            .any(|process| process.id == id || process.group == -id),
        Err(_) => target.contains(PROGRAM),
    })
}

fn by_name(program: &str, arguments: &[String]) -> bool {
    let has_option = |letter: char, long: &str| {
        arguments.iter().any(|word| {
            word == long
                || word.starts_with('-') && !word.starts_with("--") && word.contains(letter)
        })
    };
    let mut patterns = Vec::new();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        if WITH_VALUE.contains(&&**word) {
            words.next();
        } else if !word.starts_with('-') {
            patterns.push(word);
        }
    }
    // Without a pattern it takes all of a user's or a parent's processes, and with `-v` all others.
    if patterns.is_empty() || program == "pkill" && has_option('v', "--inverse") {
        return !has_option('l', "--list")
            && !has_option('h', "--help")
            && !has_option('V', "--version");
    }
    if program == "killall" && !has_option('r', "--regexp") && !has_option('m', "--regexp") {
        return patterns.iter().any(|name| {
            name.rsplit('/')
                .next()
                .is_some_and(|name| name.eq_ignore_ascii_case(PROGRAM))
        });
    }
    let mut names = vec![PROGRAM.to_owned()];
    if has_option('f', "--full") {
        names.extend(
            ["wrap --server", "hook --client", "serve", "prover"]
                .map(|command| format!("{PROGRAM} {command}")),
        );
        names.extend(running().into_iter().map(|process| process.command_line));
    }
    patterns.iter().any(|pattern| {
        let regex = RegexBuilder::new(pattern).case_insensitive(true).build();
        pattern.contains(PROGRAM)
            || regex.is_ok_and(|regex| names.iter().any(|name| regex.is_match(name)))
    })
}

struct Process {
    id: i64,
    group: i64,
    command_line: String,
}

/// Only Linux lists them so.
fn running() -> Vec<Process> {
    let read = |entry: fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let status = fs::read_to_string(entry.path().join("stat")).ok()?;
        let (_, fields) = status.split_once(&format!("({PROGRAM}) "))?;
        Some(Process {
            id,
            group: fields.split(' ').nth(2)?.parse().ok()?,
            command_line: fs::read_to_string(entry.path().join("cmdline"))
                .unwrap_or_default()
                .replace('\0', " "),
        })
    };
    fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(read)
        .collect()
}
