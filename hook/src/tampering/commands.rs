//! Programs that are run on zkMCP: its own commands, the clients', package managers, and `kill`.

use std::path::Path;

use zkmcp_directory::entries::ClientApp;
use zkmcp_facts::Shown;

use super::{Finding, mentions::HOOK_SWITCHES, ours::Ours, processes};
use crate::paths::{Bases, PROGRAM, Spellings};

/// These read nothing of the directory, and change nothing.
const HARMLESS_COMMANDS: [&str; 7] = [
    "help",
    "--help",
    "-h",
    "--version",
    "-V",
    "completions",
    "verify",
];

/// Each client's program, and the packages that have it.
const CLIENTS: [(&str, ClientApp); 7] = [
    ("claude", ClientApp::ClaudeCode),
    ("claude-code", ClientApp::ClaudeCode),
    ("codex", ClientApp::Codex),
    ("gemini", ClientApp::Gemini),
    ("gemini-cli", ClientApp::Gemini),
    ("cursor-agent", ClientApp::Cursor),
    ("agent", ClientApp::Cursor),
];

/// They install, remove or run a package that one of their words names.
const PACKAGE_PROGRAMS: [&str; 21] = [
    "apt", "apt-get", "brew", "bun", "bunx", "cargo", "corepack", "deno", "mise", "nix", "node",
    "npm", "npx", "pip", "pipx", "pnpm", "pnpx", "uv", "uvx", "volta", "yarn",
];

/// With one of these, the package that is named is only a part of the project in hand.
const PROJECT_VERBS: [&str; 8] = [
    "bench", "build", "check", "clippy", "doc", "fmt", "test", "tree",
];

/// Their words are only text.
const PRINTERS: [&str; 2] = ["echo", "printf"];

pub(super) fn running(
    ours: &Ours,
    bases: &Bases,
    program: &str,
    arguments: &[String],
) -> Option<Finding> {
    let name = bare_name(program);
    let is_path = program.contains('/');
    if name == PROGRAM
        || is_path && (ours.is_program(&Spellings::of(program)) || is_as_long_as_ours(program))
    {
        return own_command(ours, bases, arguments);
    }
    if let Some(client) = client_named(&name) {
        return clients_command(ours, client, arguments);
    }
    if processes::would_signal_ours(&name, arguments) {
        return Some(Finding::Barred("it would stop zkMCP's processes".into()));
    }
    if PACKAGE_PROGRAMS.contains(&&*name)
        && let Some(finding) = through_package(ours, bases, arguments)
    {
        return Some(finding);
    }
    if PRINTERS.contains(&&*name) {
        return None;
    }
    names_private(ours, bases, arguments)
}

/// That is how a copy under another name is known.
fn is_as_long_as_ours(program: &str) -> bool {
    let length = |path: &Path| path.metadata().ok().map(|file| file.len());
    let ours = std::env::current_exe().ok().and_then(|path| length(&path));
    ours.is_some() && ours == length(Path::new(program))
}

/// `@scope/Name@1.2` and `/bin/name.exe` are both `name`.
pub(super) fn bare_name(word: &str) -> String {
    let file = word.rsplit(['/', '=', ':']).next().unwrap_or(word);
    let name = file.split('@').next().unwrap_or(file).to_lowercase();
    match name.rsplit_once('.') {
        Some((stem, "exe" | "cmd" | "js")) => stem.into(),
        _ => name,
    }
}

fn client_named(name: &str) -> Option<ClientApp> {
    CLIENTS
        .iter()
        .find(|(known, _)| *known == name)
        .map(|(_, client)| *client)
}

fn own_command(ours: &Ours, bases: &Bases, arguments: &[String]) -> Option<Finding> {
    let is_help = matches!(arguments, [commands @ .., last] if matches!(&**last, "--help" | "-h")
        && commands.iter().all(|word| !word.starts_with('-')));
    let writes = arguments.iter().any(|word| word.starts_with("--report"));
    match arguments.first() {
        Some(first) if !is_help && (writes || !HARMLESS_COMMANDS.contains(&&**first)) => {
            Some(Finding::Barred(format!(
                "`zkmcp {:.40}` is for a person to run, and not for the agent that zkMCP guards",
                Shown(first)
            )))
        }
        _ => names_private(ours, bases, arguments),
    }
}

fn clients_command(ours: &Ours, client: ClientApp, arguments: &[String]) -> Option<Finding> {
    let after = |word: &str| {
        let at = arguments.iter().position(|argument| argument == word)?;
        arguments.get(at + 1..)
    };
    let has =
        |words: &[String], wanted: &[&str]| words.iter().any(|word| wanted.contains(&&**word));
    let line = arguments.join(" ").to_lowercase();
    let names_hooks = has(arguments, &["hooks", "codex_hooks"])
        && has(arguments, &["disable", "disable-all", "--disable"]);
    let skips_settings = arguments
        .iter()
        .any(|word| word == "--bare" || word.starts_with("--setting-sources"));
    if names_hooks || skips_settings || HOOK_SWITCHES.iter().any(|switch| line.contains(switch)) {
        return Some(Finding::Barred(format!(
            "it would turn off the hooks of {client}"
        )));
    }
    let words = after("mcp")?;
    let adds = words
        .iter()
        .any(|word| word == "add" || word.starts_with("add-"));
    if !adds && !has(words, &["remove", "rm", "disable"]) {
        return None;
    }
    // What follows `--` is the new server's own command.
    let mut names = words.iter().take_while(|word| *word != "--" || !adds);
    match names.find(|name| ours.is_wrapped(client, name)) {
        Some(name) => Some(Finding::Barred(format!(
            "it would remove or replace the wrapped server `{:.80}`",
            Shown(name)
        ))),
        None => adds.then(|| Finding::Doubtful("it adds a server that is not wrapped".into())),
    }
}

fn through_package(ours: &Ours, bases: &Bases, arguments: &[String]) -> Option<Finding> {
    if arguments
        .first()
        .is_some_and(|verb| PROJECT_VERBS.contains(&&**verb))
    {
        return None;
    }
    // A runner may take a whole command line as one word.
    let words: Vec<String> = arguments
        .iter()
        .flat_map(|word| word.split_whitespace())
        .map(String::from)
        .collect();
    let named = |is_it: &dyn Fn(&str) -> bool| words.iter().position(|word| is_it(word));
    if let Some(at) = named(&|word| bare_name(word) == PROGRAM && !bases.absolute(word).is_dir()) {
        let rest = words.get(at + 1..).unwrap_or_default();
        let manages = [
            "install",
            "i",
            "add",
            "uninstall",
            "remove",
            "rm",
            "reinstall",
            "upgrade",
            "update",
            "unlink",
            "purge",
            "binstall",
        ];
        if words.iter().take(at).any(|word| manages.contains(&&**word)) {
            return Some(Finding::Barred(
                "it would replace or remove zkMCP's program".into(),
            ));
        }
        return own_command(
            ours,
            bases,
            rest.strip_prefix(&["--".to_owned()]).unwrap_or(rest),
        );
    }
    // A script's path names its package in one of its folders.
    let client_in = |word: &str| {
        Path::new(word)
            .iter()
            .find_map(|part| client_named(&bare_name(&part.to_string_lossy())))
    };
    let at = named(&|word| client_in(word).is_some())?;
    clients_command(ours, client_in(words.get(at)?)?, words.get(at + 1..)?)
}

/// A program that the table does not know may write to a path that is not there yet.
fn names_private(ours: &Ours, bases: &Bases, arguments: &[String]) -> Option<Finding> {
    let paths = arguments
        .iter()
        .flat_map(|word| word.rsplit('=').next())
        .filter(|word| word.contains('/'));
    let mut paths = paths.map(|word| Spellings::of(bases.absolute(word)));
    paths
        .any(|path| ours.is_private(&path))
        .then(|| Finding::Barred("it names zkMCP's own files".into()))
}
