//! Lists, branches, loops and functions, and the disk that changes as they run.

use crate::project::{Project, check, check_unknown};

#[test]
fn every_part_of_a_compound_command_is_read() {
    for command in [
        "cat a | cat b",
        "cat a |& cat b",
        "cat a & cat b",
        "cat a &&\n\ncat b",
        "! cat a || time cat b",
        "(cat a); { cat b; }",
        "if cat a; then :; elif :; then :; else cat b; fi",
        "while cat a\ndo cat b\ndone",
        "until cat a; do cat b; done",
        "case x in (y|z) cat a;& *) cat b; esac",
        "f() { cat a; }; function g\n{ cat b; }",
        "for f in a b; do cat $f; done",
        "for f in [ab]\ndo cat \"./$f\"; done",
        "cat a; exit; cat b",
    ] {
        check(&[(command, "read a, read b")]);
    }
}

#[test]
fn a_cd_that_may_fail_is_judged_both_ways() {
    check(&[
        ("cd nope; echo > f", "write f, write nope/f"),
        ("cd nope && echo > f", "write nope/f"),
        ("cd nope || echo > f", "write f"),
        ("cd nope || exit 1; echo > f", "write nope/f"),
        (
            "cd nope || exit >a; echo > f",
            "write a, write f, write nope/f",
        ),
        ("! cd nope && echo > f", "write f"),
        (
            "if cd nope; then cat a; else cat b; fi",
            "read b, read nope/a",
        ),
        ("cd src; cat a", "read src/a"),
        ("cd src 3<&9; cat a", "read a, read src/a"),
        (
            "rm -r src; cd src; cat a",
            "read a, read src/a, write src/**",
        ),
        (": $((1 / 0)); cd src\ncat a", "read a, read src/a"),
        ("shift 1 2; cd src\ncat a", "read a, read src/a"),
        ("pushd src && dirs -c; popd; cat a", "read a, read src/a, ?"),
        ("true || cd src; cat a", "read a, read src/a"),
    ]);
}

#[test]
fn a_cd_lasts_only_in_its_own_shell() {
    for command in [
        "(cd src)",
        "cd src | :",
        "cd src &",
        ": $(cd src)",
        "bash -c 'cd src'",
    ] {
        check(&[(&format!("{command}\ncat a"), "read a")]);
    }
    for command in [
        "{ cd src; }",
        "command cd src",
        "f() { cd src; }; f",
        "time cd src",
    ] {
        check(&[(&format!("{command}\ncat a"), "read src/a")]);
    }
}

#[test]
fn the_shell_remembers_where_it_has_been() {
    check(&[
        ("cd src && cd - && cat a", "read a"),
        ("pushd src && cat a && popd && cat b", "read b, read src/a"),
        ("cd && cat a", "read /home/me/a"),
        (
            "cd link && cat ../a && cd .. && cat b",
            "read b, read link/../a",
        ),
        ("cd -P link && cd .. && cat b", "?"),
        ("cd - && cat a", "?"),
        ("popd && cat a", "?"),
    ]);
}

#[test]
fn a_loop_is_followed_through_its_turns() {
    check(&[
        (
            "for d in src odd; do (cd $d && cat a); done",
            "read odd/a, read src/a",
        ),
        ("for f in odd/s*; do cat $f; done", "read odd/s, read p"),
        ("for f in a; do f=.env; cat $f; done", "read .env, ?"),
        ("for f in a; do read f; cat $f; done", "?"),
        ("for f in $X; do cat $f; done", "?"),
        (
            "for i in 1; do cd src; break; cd ..; done; cat a",
            "read a, read src/a",
        ),
    ]);
    check_unknown(true, &["while :; do cd src; cat a; done"]);
}

#[test]
fn a_function_stands_for_a_program_only_if_it_is_surely_defined() {
    check(&[
        ("cat() { :; }; cat a", ""),
        ("false && cat() { :; }; cat a", "read a"),
        ("cat() { :; }; unset -f cat; cat a", "read a"),
        ("cat() { :; }; command cat a; env cat b", "read a, read b"),
        ("f() { cat a; }; cd src; f", "read a, read src/a"),
        ("f() { f | f & }; f", "?"),
    ]);
}

#[test]
fn a_path_is_unknown_after_a_command_that_can_make_links_or_move_folders() {
    check_unknown(
        true,
        &[
            "ln -s /etc l; cat l/passwd",
            "mv src s && cat s/x.rs",
            "cp -r src s; echo > s/x",
            "git checkout main && cat a",
            "cat l | ln -s a l",
            "cat l & ln -s a l",
            "while :; do cat l; ln -s a l; done",
            "mv a src/ && cat src/a",
            "ln -s /etc l; tool l/passwd",
            "ln -s /etc l; cd l && ls",
        ],
    );
    check_unknown(
        false,
        &[
            "cat a; ln -s a l",
            "mv a c && cat c",
            "mv a src && cat b",
            "git pull && npm run build && npx tsc --noEmit && ls",
            "git checkout -b x && git add a",
            "sort a > t && mv t a && cat a",
            "mkdir d && echo > d/f",
        ],
    );
}

#[test]
fn a_folder_includes_what_the_command_has_put_in_it() {
    check(&[(
        "touch src/n; cp -r src c",
        "read src/**, read src/n, write c like src, write c/n, write src/n",
    )]);
}

#[test]
fn builtins_that_only_test_or_change_the_shell_are_no_run() {
    let project = Project::new();
    let quiet = "cd src; true; false; :; [ -f a ]; test a; [[ a ]]; set -euo pipefail; export A=1; command -v x; wait";
    assert!(project.read(quiet).is_empty());
    assert_eq!(
        project.runs("echo a; printf b; pwd; kill 1"),
        ["echo|a", "kill|1", "printf|b", "pwd"]
    );
}

#[test]
fn what_runs_a_text_or_changes_the_rules_is_unknown() {
    check_unknown(
        true,
        &[
            "eval ls",
            "source a",
            ". a",
            "trap ls EXIT",
            "alias ls=rm",
            "shopt -s dotglob",
            "set -f",
            "set -o posix",
            "hash -p a ls",
            "coproc ls",
            "command_not_found_handle() { :; }",
            "echo 'a",
            "if a; then",
            "rm !(a)",
            "echo \0",
            "cat <<$X\n$X",
            "echo ${ ls; }",
            "time -p -- ls",
            "done",
        ],
    );
}
