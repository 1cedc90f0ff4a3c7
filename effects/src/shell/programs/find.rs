//! `find`, whose words are paths and then an expression. Its row lists the tests and actions.

use std::rc::Rc;

use super::{
    Input,
    options::{Takes, takes, unknown_option},
    roles::is_plain_glob,
};
use crate::{
    Extent, Walk,
    shell::{
        argument::{Argument, Found, Origin},
        limits::Limited,
        reader::Reader,
        state::{Directory, State},
        table::{Program, Role},
    },
};

/// After one of these, an action may get a file that an earlier test did not pass.
const BRANCHES: [&str; 5] = ["-o", "-or", ",", "!", "-not"];
const MOST_ROOTS: usize = 64;

fn begins_expression(word: &Argument) -> bool {
    word.text.len() > 1 && word.text.starts_with('-') || ["(", "!"].contains(&word.text.as_str())
}

impl Reader<'_> {
    pub(super) fn find(
        &mut self,
        name: &str,
        row: &Program,
        words: &[Argument],
        state: &State,
    ) -> Limited {
        let is_leading = |word: &&Argument| ["-H", "-L", "-P", "-E"].contains(&word.text.as_str());
        let (leading, words) = words.split_at(words.iter().take_while(is_leading).count());
        let (roots, mut rest) =
            words.split_at(words.iter().take_while(|it| !begins_expression(it)).count());
        let here = [Argument::new(".")];
        let roots = if roots.is_empty() { &here } else { roots };
        let roots: Vec<String> = roots
            .iter()
            .filter_map(|root| self.path(root, state))
            .collect();
        for root in &roots {
            self.read(root.clone(), Extent::Itself, state);
        }

        let has = |texts: &[&str]| {
            leading
                .iter()
                .chain(words)
                .any(|it| texts.contains(&it.text.as_str()))
        };
        let narrows = !has(&BRANCHES);
        let mut walk = Walk {
            follows_links: has(&["-L", "-follow"]),
            ..Walk::default()
        };
        let mut may_find_links = true;
        let first_step = self.disk.next_step();
        while let Some((word, after)) = rest.split_first() {
            rest = after;
            let primary = self.text(word, "the words of find").unwrap_or("(");
            let role = match takes(row, primary) {
                _ if ["(", ")", "!", ","].contains(&primary) => continue,
                Some(Takes::Value(role)) => role,
                Some(_) if primary == "-delete" => {
                    let found = self.found(&roots, walk.clone())?;
                    self.write_found(&found, &Extent::Itself, state);
                    continue;
                }
                Some(_) => continue,
                None => {
                    self.unknown(unknown_option(primary, name));
                    continue;
                }
            };
            if role == Role::Command {
                let mut walk = walk.clone();
                // The command follows a link that find only names.
                walk.follows_links |= may_find_links;
                let found = self.found(&roots, walk)?;
                rest = self.action(primary, rest, found, state)?;
                self.disk.overlap(first_step);
                continue;
            }
            let Some((value, after)) = rest.split_first() else {
                break;
            };
            rest = after;
            if value.splits() {
                self.text(value, "the words of find");
            }
            match (role, primary, value.known()) {
                (Role::Read, ..) => self.read_word(value, Extent::Itself, state),
                (Role::Output, ..) => self.output_word(value, state),
                (Role::OnlyFiles, _, Some(glob)) if narrows && is_plain_glob(glob) => {
                    walk.only_files = vec![glob.into()];
                }
                (_, "-type", Some("f" | "d")) if narrows => may_find_links = false,
                _ => {}
            }
        }
        Ok(())
    }

    fn found(&mut self, roots: &[String], walk: Walk) -> Limited<Found> {
        if roots.len() > MOST_ROOTS {
            self.unknown("find acts on too many paths");
        }
        let roots: Vec<String> = roots.iter().take(MOST_ROOTS).cloned().collect();
        self.work.add(roots.iter().map(String::len).sum())?;
        Ok(Found { roots, walk })
    }

    /// Reads the command of `-exec`, and gives the words after it.
    fn action<'w>(
        &mut self,
        primary: &str,
        words: &'w [Argument],
        found: Found,
        state: &State,
    ) -> Limited<&'w [Argument]> {
        let cost: usize = found.roots.iter().map(String::len).sum();
        let found = Rc::new(found);
        let mut command: Vec<Argument> = Vec::new();
        let mut rest = words.iter();
        for word in rest.by_ref() {
            // A word that is not known could be the `;`.
            let text = self.text(word, "the words of find");
            let follows_path = command.last().is_some_and(|last| last.text == "{}");
            match text {
                Some(";") => break,
                Some("+") if follows_path && primary.starts_with("-exec") => break,
                Some("{}") => {
                    self.work.add(cost)?;
                    command.push(Argument {
                        text: "{}".into(),
                        origin: Origin::Found(found.clone()),
                    });
                }
                _ => command.push(word.replacing("{}", "what find finds")),
            }
        }
        let mut state = state.clone();
        if primary.ends_with("dir") {
            state.location.current = Directory::Unknown;
        }
        // The command runs again for each path, and then meets what it has changed.
        let step = self.disk.step;
        self.disk.concurrency += 1;
        for _ in 0..2 {
            self.disk.step = self.disk.next_step();
            self.program(&command, &state, Input::Other)?;
        }
        self.disk.concurrency -= 1;
        self.disk.step = step;
        Ok(rest.as_slice())
    }

    pub(super) fn read_found(&mut self, found: &Found, extent: &Extent, state: &State) {
        for root in &found.roots {
            self.read(root.clone(), found.extent(extent), state);
        }
    }

    pub(super) fn write_found(&mut self, found: &Found, extent: &Extent, state: &State) {
        for root in &found.roots {
            self.write(root.clone(), found.extent(extent), state);
        }
    }
}

impl Found {
    /// What is reached by a program that takes `each` of every path that is found.
    fn extent(&self, each: &Extent) -> Extent {
        let mut walk = self.walk.clone();
        if let Extent::Subtree(inner) = each {
            walk.only_files.clear();
            walk.follows_links |= inner.follows_links;
        }
        Extent::Subtree(walk)
    }
}
