//! A command line that worked with a release still works.

use std::collections::BTreeSet;

use clap::CommandFactory;

/// A line for each command, each of its arguments, and each word that one takes.
fn describe(command: &clap::Command, above: &str, lines: &mut BTreeSet<String>) {
    let path = format!("{above}{}", command.get_name());
    for argument in command
        .get_arguments()
        .filter(|argument| above.is_empty() || !argument.is_global_set())
    {
        let name = argument.get_long().map_or_else(
            || format!("#{}", argument.get_index().unwrap()),
            |long| format!("--{long}"),
        );
        let line = format!(
            "{path} {name}{}",
            if argument.get_action().takes_values() {
                "="
            } else {
                ""
            }
        );
        lines.extend(
            argument
                .get_possible_values()
                .iter()
                .map(|word| format!("{line}{}", word.get_name())),
        );
        lines.extend(
            argument
                .get_default_values()
                .iter()
                .filter(|_| line.ends_with('='))
                .map(|value| format!("{line} is {} by default", value.display())),
        );
        lines.extend(
            argument
                .is_required_set()
                .then(|| format!("{path} needs {name}")),
        );
        lines.extend((name != "--help").then_some(line));
    }
    let inner = command
        .get_subcommands()
        .filter(|inner| !inner.is_hide_set() && inner.get_name() != "help");
    inner.for_each(|inner| describe(inner, &format!("{path} "), lines));
    lines.insert(path);
}

#[test]
fn no_released_command_flag_word_or_default_is_gone_and_none_needs_more() {
    let mut command = super::Cli::command();
    let mut now = BTreeSet::new();
    command.build();
    describe(&command, "", &mut now);
    now.iter().for_each(|line| println!("{line}"));
    let releases =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released")).unwrap();
    for folder in releases
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
    {
        let then: BTreeSet<_> = std::fs::read_to_string(folder.join("commands.txt"))
            .unwrap()
            .lines()
            .map(String::from)
            .collect();
        let gone = then
            .difference(&now)
            .filter(|line| !line.contains(" needs "));
        let needed = now.difference(&then).filter(|line| {
            line.split_once(" needs ")
                .is_some_and(|(path, _)| then.contains(path))
        });
        assert_eq!(
            gone.chain(needed).collect::<Vec<_>>(),
            [""; 0],
            "against {}",
            folder.display()
        );
    }
}
