//! `zkmcp --help`, with the commands grouped by who needs them.

use clap::Command;

pub(super) struct Group {
    pub(super) title: &'static str,
    pub(super) commands: &'static [&'static str],
}

pub(super) const GROUPS: [Group; 7] = [
    Group {
        title: "Guarding your own agent",
        commands: &[
            "wrap-config",
            "doctor",
            "policy",
            "init",
            "call",
            "login",
            "unwrap-config",
        ],
    },
    Group {
        title: "Watching and approving",
        commands: &[
            "ledger",
            "console",
            "queue",
            "approver",
            "delegate",
            "reset",
            "pins",
            "quarantine",
            "vault",
        ],
    },
    Group {
        title: "Running it for a team",
        commands: &[
            "serve",
            "agent",
            "join",
            "laptops",
            "managed-config",
            "guard",
            "prover",
        ],
    },
    Group {
        title: "Auditing",
        commands: &["verify", "claim", "keys"],
    },
    Group {
        title: "Run by a client, once wrap-config has set it up",
        commands: &["wrap", "hook"],
    },
    Group {
        title: "Trying it out",
        commands: &["demo", "bench"],
    },
    Group {
        title: "Setting up a shell",
        commands: &["completions", "man"],
    },
];

/// clap has headings for flags, but lists all commands under one. So each group is laid out as a
/// command of its own, and takes the place of that list.
pub(super) fn grouped(zkmcp: Command) -> Command {
    let heading = *zkmcp.get_styles().get_header();
    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n\n");
    for group in &GROUPS {
        let members = group.commands.iter().filter_map(|name| {
            let about = zkmcp.find_subcommand(name)?.get_about()?;
            Some(Command::new(name).about(about.clone()))
        });
        let list = Command::new("group")
            .subcommands(members)
            .disable_help_subcommand(true)
            .help_template("{subcommands}")
            .render_help();
        template += &format!("{heading}{}:{heading:#}\n{}\n", group.title, list.ansi());
    }
    template += &format!("{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    zkmcp.help_template(template)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::{GROUPS, grouped};
    use crate::commands::Cli;

    #[test]
    fn each_visible_command_is_in_exactly_one_group() {
        let zkmcp = Cli::command();
        let visible = zkmcp.get_subcommands().filter(|one| !one.is_hide_set());
        let mut visible: Vec<_> = visible.map(|one| one.get_name()).collect();
        let listed = GROUPS.iter().flat_map(|group| group.commands);
        let mut listed: Vec<_> = listed.copied().collect();
        visible.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, visible);
    }

    #[test]
    fn the_help_shows_each_command_under_its_groups_title() {
        let help = grouped(Cli::command()).render_help().to_string();
        for group in &GROUPS {
            let mut sections = help.split("\n\n");
            let section = sections.find(|text| text.starts_with(group.title)).unwrap();
            for name in group.commands {
                assert!(section.contains(&format!("\n  {name} ")), "{help}");
            }
        }
    }
}
