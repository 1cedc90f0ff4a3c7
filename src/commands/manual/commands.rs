//! `docs/commands.md`, made from the flags' own help.

use std::{env, fs};

use clap::{Arg, Command, CommandFactory, builder::StyledStr};

use super::page;
use crate::commands::{Cli, help::GROUPS};

const REWRITE: &str = "ZKMCP_WRITE_COMMANDS=1 cargo test --lib manual::commands";

fn reference() -> String {
    let mut zkmcp = Cli::command().name("zkmcp");
    zkmcp.build();
    let mut text = format!(
        "# Commands\n\n\
         <!-- Made from the commands' own help. To rewrite it: {REWRITE} -->\n\n\
         This page lists every command and flag, as `zkmcp COMMAND --help` does. \
         Each command takes `--dir DIR`, which names\n\
         [zkMCP's directory](configuration.md#the-directory). \
         [Error codes](errors.md#exit-status) has the exit statuses.\n\n\
         | for | commands |\n|---|---|\n"
    );
    for group in &GROUPS {
        let link = |name: &&str| format!("[`{name}`](#zkmcp-{name})");
        let links: Vec<_> = group.commands.iter().map(link).collect();
        text += &format!("| {} | {} |\n", group.title, links.join(", "));
    }
    for group in &GROUPS {
        text += &format!("\n## {}\n", group.title);
        for name in group.commands {
            text += &section(zkmcp.find_subcommand(name).unwrap(), "###");
        }
    }
    text
}

/// A command, and then each of those below it.
fn section(command: &Command, level: &str) -> String {
    let name = command.get_bin_name().unwrap();
    let about = prose(command.get_about().unwrap());
    let mut text = format!("\n{level} `{name}`\n\n{about}.\n");
    if !command.is_subcommand_required_set() {
        let usage = command.clone().render_usage().to_string();
        let forms = usage.trim_start_matches("Usage:").lines().map(str::trim);
        text += &format!("\n```text\n{}\n```\n", forms.collect::<Vec<_>>().join("\n"));
    }
    let is_own = |argument: &&Arg| {
        !argument.is_global_set() && !argument.is_hide_set() && argument.get_id() != "help"
    };
    let rows: String = command.get_arguments().filter(is_own).map(row).collect();
    if !rows.is_empty() {
        text += &format!("\n| argument | meaning |\n|---|---|\n{rows}");
    }
    for below in command.get_subcommands() {
        if !below.is_hide_set() && below.get_name() != "help" {
            text += &section(below, "####");
        }
    }
    text
}

fn row(argument: &Arg) -> String {
    let help = argument.get_help();
    let mut meaning = prose(help.unwrap_or_else(|| panic!("{argument} has no help")));
    if argument.get_action().takes_values() {
        let words = argument.get_possible_values();
        let words: Vec<_> = words.iter().map(|word| word.get_name()).collect();
        if !words.is_empty() {
            meaning += &format!(" [one of: {}]", words.join(", "));
        }
        if let Some(default) = argument.get_default_values().first() {
            meaning += &format!(" [default: {}]", default.display());
        }
    }
    format!("| `{argument}` | {} |\n", meaning.replace('|', "\\|"))
}

/// Help marks code as Markdown does, but may have a bare `<` or `$`.
fn prose(help: &StyledStr) -> String {
    let help = help.to_string();
    let escape = |(place, piece): (usize, &str)| match place % 2 {
        0 => piece.replace('<', "\\<").replace('$', "\\$"),
        _ => piece.to_owned(),
    };
    let pieces: Vec<_> = help.split('`').enumerate().map(escape).collect();
    pieces.join("`")
}

#[test]
fn the_page_of_commands_is_current() {
    let path = page("commands.md");
    if env::var_os("ZKMCP_WRITE_COMMANDS").is_some() {
        fs::write(&path, reference()).unwrap();
    }
    let is_current = fs::read_to_string(&path).unwrap() == reference();
    assert!(is_current, "docs/commands.md is out of date; run {REWRITE}");
}
