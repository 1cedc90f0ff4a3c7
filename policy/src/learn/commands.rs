//! From a command to its subcommand.
//!
//! These are lists of what is harmless with any further words. Whatever is not on them stays the exact command, so
//! that `git push origin main` does not allow `--force`.

/// What these do to files and hosts is known from their words, and is judged by the other rules.
const JUDGED_BY_EFFECTS: &str = "[ apply_patch awk basename cat cmp comm cp curl cut date diff dirname du echo false \
    file find grep head jq ls mkdir mv nl printf pwd realpath rg rm rmdir sed seq sleep sort stat tail tee touch tr \
    uname uniq wc wget which";

/// These have no subcommands, and check or test the project.
const CHECKERS: &str =
    "black eslint jest mypy prettier pyright pytest rustfmt shellcheck tsc vitest";

/// Subcommands that look, build or test.
const HARMLESS: &str = "bench blame build check clippy describe diff doc fmt format grep lint list log logs ls \
    ls-files metadata plan ps rev-parse show status test tree validate vet view";

/// Harmless with these programs only. `go run` is not, since it also runs a module from the network.
const HARMLESS_PAIRS: [&str; 4] = ["cargo run", "git add", "git commit", "git mv"];

/// The word after these names what is run.
const RUNNERS: [&str; 11] = [
    "bun run",
    "bundle exec",
    "npm run",
    "npx",
    "pnpm exec",
    "pnpm run",
    "poetry run",
    "python -m",
    "python3 -m",
    "uv run",
    "yarn run",
];

/// These have a noun before their verb, as in `gh pr view`.
const TWO_LEVELS: [&str; 3] = ["docker", "gh", "glab"];

/// Their first word is a host, a target or another command, and more of those may follow.
const NO_SUBCOMMANDS: &str = "ant doas env gmake gradle gradlew grunt gulp invoke just make mvn mvnw ninja nohup rake \
    sbt scons ssh su sudo task watch xargs";

pub(super) enum Reach<'a> {
    /// The program with any words.
    Program,
    /// These words, with or without more after them.
    Stem(&'a str),
    Exact,
}

fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

pub(super) fn reach<'a>(program: &str, command: &'a str) -> Reach<'a> {
    if is_among(program, JUDGED_BY_EFFECTS) || is_among(program, CHECKERS) {
        return Reach::Program;
    }
    let name = program.rsplit('/').next().unwrap_or(program);
    if is_among(name, NO_SUBCOMMANDS) || command.split(' ').next() != Some(program) {
        return Reach::Exact;
    }
    let ends = command.match_indices(' ').map(|(at, _)| at);
    let ends = ends.chain([command.len()]).skip(1).take(3);
    let mut stems = ends.filter_map(|end| command.get(..end));
    let stem = stems.find(|stem| is_harmless(program, stem));
    stem.map_or(Reach::Exact, Reach::Stem)
}

fn is_harmless(program: &str, stem: &str) -> bool {
    let Some((lead, last)) = stem.rsplit_once(' ') else {
        return false;
    };
    if RUNNERS.contains(&lead) {
        // A script such as `test:unit` is a kind of test.
        let kind = last.split(':').next().unwrap_or(last);
        return is_among(kind, HARMLESS) || is_among(last, CHECKERS) || last == "unittest";
    }
    let has_noun = lead.split_once(' ').is_some_and(|(_, noun)| {
        TWO_LEVELS.contains(&program) && matches!(noun, "compose" | "issue" | "mr" | "pr" | "repo")
    });
    HARMLESS_PAIRS.contains(&stem) || (lead == program || has_noun) && is_among(last, HARMLESS)
}
