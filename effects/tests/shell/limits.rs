//! Large and hostile commands end soon, on a small stack, and ask the disk little.

use std::{cell::Cell, fs, thread};

use zkmcp_effects::{Effect, Files, Kind, LocalFiles, shell::Shell};

use crate::project::Project;

const NESTINGS: [(&str, &str); 16] = [
    ("( ", " )"),
    ("{ ", "; }"),
    ("echo $(", ")"),
    ("echo \"${a:-$(", ")}\""),
    ("echo \"$(: | ! ", " &)\""),
    ("cat <(", ")"),
    ("if : && ! ", "; then :; fi >a"),
    ("for a in b; do : && : | ", " & done >a"),
    ("while :; do ", "; done"),
    ("case a in a) ", "; esac"),
    ("f() { ", "; }; f"),
    ("[[ $(", ") ]]"),
    ("a=($(", "))"),
    ("env ", ""),
    ("command ", ""),
    ("eval ", ""),
];

fn on_small_stack(test: fn(&Project)) {
    let thread = thread::Builder::new().stack_size(2 << 20);
    let handle = thread.spawn(move || test(&Project::new())).unwrap();
    handle.join().unwrap();
}

#[test]
fn nesting_is_read_up_to_a_limit_and_refused_past_it() {
    on_small_stack(|project| {
        for (open, close) in NESTINGS {
            let nest = |depth| format!("{}cat .env{}", open.repeat(depth), close.repeat(depth));
            if !open.contains("| !") {
                let effects = project.read(&nest(4));
                assert!(project.summary(&effects).contains("read .env"), "{open}");
            }
            for depth in [10, 15, 31, 32] {
                // Either answer will do, if the stack holds.
                drop(project.shell().read(&nest(depth)));
            }
            assert!(project.shell().read(&nest(2000)).is_err(), "{open}");
        }
    });
}

#[test]
fn a_text_that_is_never_closed_is_unknown_or_refused() {
    on_small_stack(|project| {
        for open in [
            "(",
            "((",
            "$(",
            "$((",
            "${a[",
            "\"$(",
            "<<",
            "{ ",
            "case a in a) ",
            "a=(",
            "[[ ( ",
            "`$(",
        ] {
            for count in [5, 31, 50_001] {
                if let Ok(effects) = project.shell().read(&open.repeat(count)) {
                    assert!(
                        matches!(effects.last(), Some(Effect::Unknown { .. })),
                        "{open}"
                    );
                }
            }
        }
        project.check(&[("cat a <<'' ", "read a"), ("echo 99999999999>a", "?")]);
    });
}

#[test]
fn a_command_that_is_or_grows_too_large_is_refused() {
    on_small_stack(|project| {
        for (command, named) in [
            ("a".repeat((1 << 20) + 1), "longer than"),
            (":;".repeat(50_001), "words and operators"),
            (format!("echo {}", "{a,b}".repeat(40)), "expands"),
            ("echo {1..2000000000}".into(), "expands"),
            (
                format!("mkdir -p {{1..99}}/{}", "a/".repeat(1000)),
                "expands",
            ),
            (format!("echo {}", "{".repeat(100_000)), "expands"),
            (
                format!(
                    "{}:{}",
                    "for a in {1..99}; do ".repeat(5),
                    "; done".repeat(5)
                ),
                "expands",
            ),
        ] {
            let error = project.shell().read(&command).unwrap_err();
            assert!(error.0.contains(named), "{error}");
        }
    });
}

#[test]
fn long_commands_that_agents_send_are_read() {
    on_small_stack(|project| {
        let text = "if (a) { `b` $(c 'd\n".repeat(40_000);
        project.check(&[
            (&format!("cat > n <<'EOF'\n{text}EOF"), "write n"),
            (&format!("{}:", "cat a && ".repeat(10_000)), "read a"),
            (&"cat a | cat\n".repeat(10_000), "read a"),
            (
                &format!("cat {}b", "*a".repeat(200)),
                &format!("read {}b", "*a".repeat(200)),
            ),
        ]);
    });
}

#[derive(Default)]
struct Counted(Cell<usize>);

impl Files for Counted {
    fn kind(&self, path: &str) -> Option<Kind> {
        self.0.set(self.0.get() + 1);
        LocalFiles.kind(path)
    }

    fn glob(&self, pattern: &str) -> Option<Vec<String>> {
        self.0.set(self.0.get() + 1);
        LocalFiles.glob(pattern)
    }
}

#[test]
fn a_glob_with_ten_thousand_matches_is_one_question() {
    let project = Project::new();
    for number in 0..10_000 {
        fs::write(format!("{}/src/{number}.c", project.root), "").unwrap();
    }
    for command in [
        "cat src/*.c",
        "tool src/*.c",
        "rm -r src/*.c",
        "git diff src/*.c",
    ] {
        let files = Counted::default();
        let shell = Shell {
            files: &files,
            ..project.shell()
        };
        let effects = shell.read(command).unwrap();
        assert!(
            matches!(effects.last(), Some(Effect::Run { .. })),
            "{command}"
        );
        assert!(effects.len() > 10_000, "{command}");
        assert_eq!(files.0.get(), 1, "{command}");
    }
}
