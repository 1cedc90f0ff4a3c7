//! Whether two entries are one server, and so can share a policy and its pins.

use std::path::{Path, PathBuf};

use serde_json::Value;
use url::Url;
use zkmcp_directory::entries::Launch;

use crate::kind::EntryKind;

/// Words that run whatever the project in the working directory defines.
const PROJECT_RUNNERS: [&str; 17] = [
    "bun",
    "cargo",
    "compose",
    "deno",
    "docker-compose",
    "dotnet",
    "go",
    "gradle",
    "just",
    "make",
    "mvn",
    "npm",
    "pnpm",
    "poetry",
    "uv",
    "yarn",
    "-m",
];

pub(crate) enum Likeness {
    Url(Url),
    Program {
        /// Without the folders that it is given to work on, and with each file by its whole path.
        words: Vec<PathBuf>,
        /// A project's own settings for it, such as which database it opens.
        settings: Option<Value>,
    },
}

impl Likeness {
    pub(crate) fn of(kind: &EntryKind, launch: &Launch) -> Self {
        match kind {
            EntryKind::Remote(url) => Self::Url(url.clone()),
            EntryKind::Command(words) => Self::of_command(words, launch),
            EntryKind::Wrapped(wrapped) => Self::of_command(&wrapped.command, launch),
        }
    }

    pub(crate) fn of_command(words: &[String], launch: &Launch) -> Self {
        let words: Vec<_> = words
            .iter()
            .map(|word| launch.expand(word).unwrap_or_else(|_| word.clone()))
            .collect();
        let env = launch
            .entry
            .get("env")
            .filter(|env| env.as_object().is_some_and(|env| !env.is_empty()));
        Self::Program {
            words: program(&words, &launch.folder().unwrap_or_default()),
            settings: env.filter(|_| launch.project.is_some()).cloned(),
        }
    }

    pub(crate) fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Url(one), Self::Url(other)) => one == other,
            (
                Self::Program { words, settings },
                Self::Program {
                    words: other_words,
                    settings: others,
                },
            ) => {
                words == other_words
                    && (settings == others || settings.is_none() || others.is_none())
            }
            _ => false,
        }
    }
}

/// Two entries may give one program different folders. Any other difference may make it another program.
pub(crate) fn program(words: &[String], folder: &Path) -> Vec<PathBuf> {
    let mut words: Vec<_> = words
        .iter()
        .map(String::as_str)
        .filter(|word| !["-y", "--yes"].contains(word))
        .collect();
    while let [before @ .., last] = words.as_slice() {
        let path = folder.join(last);
        let is_folder = path.is_dir() || Path::new(last).is_absolute() && !path.exists();
        // In `node FOLDER` and `go run FOLDER`, the folder is the program.
        let is_named = before
            .iter()
            .filter(|word| !word.starts_with('-') && **word != "run")
            .count()
            >= 2;
        if !is_folder || !is_named {
            break;
        }
        words.pop();
    }
    let is_runner = |word: &&str| {
        PROJECT_RUNNERS
            .iter()
            .any(|runner| Path::new(word).ends_with(runner))
    };
    let mut program = Vec::new();
    for word in &words {
        let path = folder.join(word);
        let is_path = path.is_file() || word.starts_with('.');
        program.push(if is_path { path } else { word.into() });
    }
    let names_its_place = program.iter().skip(1).any(|word| word.is_absolute());
    if words.iter().take(2).any(is_runner) && !names_its_place {
        program.push(folder.into());
    }
    program
}

#[cfg(test)]
mod tests {
    use super::program;

    #[test]
    fn two_projects_commands_are_one_program_only_if_they_differ_in_no_more_than_folders() {
        let projects = [(); 2].map(|()| tempfile::tempdir().unwrap());
        for project in &projects {
            std::fs::write(project.path().join("server.js"), "").unwrap();
        }
        let of = |line: &str, index: usize| {
            program(
                &Vec::from_iter(line.split(' ').map(String::from)),
                projects[index].path(),
            )
        };
        for (one, other, is_same) in [
            ("npx -y files /a /b", "npx files .", true),
            ("uvx git --repository /a", "uvx git --repository /b", true),
            ("docker run -i postgres", "docker run -i postgres", true),
            ("docker run -i postgres", "docker run -i sqlite", false),
            (
                "docker run -e A db postgres://a",
                "docker run -e A db postgres://b",
                false,
            ),
            (
                "npx mcp-remote https://a.example",
                "npx mcp-remote https://b.example",
                false,
            ),
            (
                "uv --directory /a run server",
                "uv --directory /b run server",
                false,
            ),
            (
                "uv --directory /a run server",
                "uv --directory /a run server",
                true,
            ),
            ("go run /a", "go run /b", false),
            ("node server.js", "node server.js", false),
            ("python3 -m server", "python3 -m server", false),
            ("docker compose run db", "docker compose run db", false),
        ] {
            assert_eq!(of(one, 0) == of(other, 1), is_same, "{one} and {other}");
        }
    }
}
