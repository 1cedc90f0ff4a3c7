//! Quoting, expansions and redirections.

use zkmcp_effects::{Files, Kind, shell::Shell};

use crate::project::{Project, check, check_unknown};

#[test]
fn quoting_is_undone() {
    check(&[
        (r#"c\at '.e'"n"\v"#, "read .env"),
        (r"cat $'\x2e\145\u006ev\0cut'", "read .env"),
        ("ca\\\nt .e\\\nnv # b", "read .env"),
        (r#"cat "a\b" 'c\' a#b"#, r"read a#b, read a\b, read c\"),
        (
            "cat $\"a\" \"$\" ./src//./x.rs src/../a",
            "read $, read a, read src/../a, read src/x.rs",
        ),
    ]);
    assert_eq!(Project::new().runs("echo 'a  b' '' $X"), ["echo|a  b||$X"]);
}

#[test]
fn braces_expand_as_in_bash() {
    let project = Project::new();
    for (command, words) in [
        ("echo a{b,c{d,}}e", "echo|abe|acde|ace"),
        (
            "echo {08..10} {c..a} {1..6..2}",
            "echo|08|09|10|c|b|a|1|3|5",
        ),
        ("echo {a}b,c} {} {x} '{a,b}' {,}", "echo|a}b|c|{}|{x}|{a,b}"),
        ("echo HEAD@{1}..HEAD@{2}", "echo|HEAD@{1}..HEAD@{2}"),
    ] {
        assert_eq!(project.runs(command), [words]);
    }
    check(&[
        ("{cat,.env}", "read .env"),
        ("cat {$,}X", "read $X, read X, ?"),
    ]);
}

#[test]
fn a_bare_tilde_is_the_home_folder() {
    check(&[
        ("cat ~/k '~'/k ~'/k'", "read /home/me/k, read ~/k"),
        ("dd if=~/k", "read /home/me/k"),
        ("cat {~,src}/k", "read /home/me/k, read src/k"),
        ("cat ~root/k", "?"),
        ("cat ~-/k", "?"),
    ]);
}

#[test]
fn globs_match_as_in_bash() {
    check(&[
        ("cat src/*.rs", "read src/x.rs, read src/y.rs"),
        ("cat .e* src/.*.rs", "read .env, read src/.z.rs"),
        ("cat ?env [.]env", "read ?env, read [.]env"),
        ("cat src/[!x].r[[:lower:]]", "read src/y.rs"),
        ("cat 'src/*.rs' src/\\*", "read src/*, read src/*.rs"),
        ("cat s*/../[a]", "read src/../a"),
        ("ls -d */", "read link, read odd, read src"),
        ("echo x > .e?v", "write .env"),
        ("cat .*", "read .env, ?"),
    ]);
}

#[test]
fn a_match_that_begins_with_a_dash_is_an_option() {
    check(&[("cd odd && rm *", "write odd/s p/**")]);
}

#[test]
fn a_glob_is_unknown_if_an_earlier_command_may_change_its_matches() {
    check_unknown(
        true,
        &[
            "touch src/n.rs; cat src/*.rs",
            "make && cat src/*",
            "cat * | tee n",
            "rm -r src; touch src/*",
        ],
    );
    check_unknown(
        false,
        &[
            "touch n.txt; cat src/*.rs",
            "cat src/*.rs; touch src/n.rs",
            "cat * > n",
            "cat src/* | tool",
            "mkdir n && cp src/* n",
            "rm -r odd; cat src/*",
        ],
    );
}

#[test]
fn substitutions_are_read_wherever_they_stand() {
    for command in [
        "echo $(cat .env)",
        "echo \"`cat .env`\"",
        "echo `echo \\`cat .env\\``",
        "echo \"${X:-$(cat .env)}\"",
        "echo ${X/a/<(cat .env)}",
        "X=$(cat .env)",
        "X=(a $(cat .env))",
        "wc <(cat .env)",
        "wc < <(cat .env)",
        "echo > >(cat .env)",
        "wc <<< $(cat .env)",
        "wc <<E\n$(cat .env)\nE",
        "wc <<E; echo $(cat .env)\nE",
        "wc <<-E\n\tE\ncat .env",
        "wc <<E\nE\\\n\ncat .env\nE",
        "echo $(case x in x) cat .env;; esac)",
        "echo $( # )\ncat .env)",
        "echo $\\\n(cat .env)",
        "[[ a < b && -n $(cat .env) ]]",
        "case $(cat .env) in esac",
        "( (cat .env) )",
        "echo $(< .env)",
        "echo \\$'\\'; cat .env #'",
    ] {
        check(&[(command, "read .env")]);
    }
    check(&[
        ("echo $((1 + $(cat .env)))", "read .env, ?"),
        ("wc <<'E'\n$(cat .env)\nE", ""),
    ]);
}

#[test]
fn a_message_from_a_here_document_is_known() {
    let project = Project::new();
    for end in ["EOF\n)\"", "EOF)\""] {
        let command = format!("gh pr -b \"$(cat <<'EOF'\nDon't (ever) `rm`\n{end}");
        assert_eq!(
            project.runs(&command),
            ["cat", "gh|pr|-b|Don't (ever) `rm`"]
        );
        project.check(&[(&command, "")]);
    }
}

#[test]
fn a_variable_is_unknown_only_where_it_decides_something() {
    check_unknown(
        true,
        &[
            "$X",
            "cat \"$X\"",
            "echo > $X",
            "cd $X",
            "grep \"$X\" a",
            "head -n $N a",
            "tool \"$X\"",
            "git $X",
            "git push origin \"mai$X\"",
            "git push origin \"$X\"",
        ],
    );
    check_unknown(
        false,
        &[
            "echo $X",
            "grep -e \"$X\" a",
            "grep \"x$X\" a",
            "git commit -m \"$X\"",
            "git log --grep=\"$X\"",
            "[ \"$X\" = a ]",
        ],
    );
}

#[test]
fn the_known_effects_stand_beside_an_unknown() {
    check(&[
        ("cat .env $X", "read .env, ?"),
        ("$X; rm -r src", "write src/**, ?"),
        ("$X .env", "read .env, ?"),
        ("cat --what .env", "read .env, ?"),
        ("cat .env\n(", "read .env, ?"),
        ("bash -c \"cat .env $X\"", "read .env, ?"),
        ("echo $(cat <<E\nE\ncat a; b)", "read a, ?"),
        ("eval 'cat .env'", "read .env, ?"),
        ("X=.env; cat $X", "read .env, ?"),
        ("C='rm -r src'; $C", "write src/**, ?"),
        ("cat \"$HOME/k\" $(pwd)/a", "read /home/me/k, read a, ?"),
    ]);
}

#[test]
fn an_assignment_that_steers_programs_is_unknown() {
    check_unknown(
        true,
        &[
            "PATH=. ls",
            "PATH+=:.",
            "LD_PRELOAD=x ls",
            "export GIT_SSH_COMMAND=x",
            "env BASH_ENV=x ls",
            "declare -x 'PATH=.'",
            "export {PATH,A}=.",
            "export $X",
            "read PATH",
            "for PATH in .; do ls; done",
            "printf -v PATH .",
            "unset PATH",
            ": ${CDPATH:=/}",
            "((PATH=1))",
            "https_proxy=x curl a",
            "declare -n A=PATH",
            "make CC=x",
            "{PATH}>a",
        ],
    );
    check_unknown(
        false,
        &[
            "FOO=1 cargo test",
            "export NODE_ENV=test A=$B",
            "env CI=1 RUST_LOG=debug ls",
        ],
    );
}

#[test]
fn a_value_that_the_shell_may_evaluate_is_unknown() {
    check_unknown(
        true,
        &[
            "echo $((x))",
            "_=1; : 'a[$(b)]'; echo $((_))",
            "echo ${a[x]}",
            "echo ${!x}",
            "echo ${x@P}",
            "echo ${a:x}",
            "[[ $x -eq 1 ]]",
            "[ -v 'a[$(b)]' ]",
            "[ $x ]",
            "a[x]=1",
            "a=([x]=1)",
            "let x",
            "read 'a[x]'",
            "echo $[x]",
            "i=0; read i; echo $((i))",
            "a=(); declare a='($(b))'",
            "echo >&'$(b)'",
        ],
    );
    check_unknown(
        false,
        &[
            "echo $((1 << 2)) ${#x} ${a[0]} ${x:1:2} ${x%.*}",
            "i=0; while [ $i -lt 3 ]; do i=$((i + 1)); done",
            "for ((i = 0; i < 3; i++)); do echo $i; done",
            "[[ $? -eq 0 ]]",
        ],
    );
}

#[test]
fn redirections_read_and_write_files_but_not_streams() {
    check(&[
        (
            "echo < a > b 2>> c &> d >| e 3<> f >& g",
            "read a, read f, write b, write c, write d, write e, write f, write g",
        ),
        ("echo > /dev/null 2>&1 < /dev/stdin >/dev/stderr 3>&-", ""),
        ("{ echo; } > a", "write a"),
        ("echo 2>&1>a", "write a"),
        (
            "echo > /dev/tcp/example.com/80",
            "fetch tcp://example.com:80, ?",
        ),
        ("echo 1<a >/dev/stdout", "read a, ?"),
        ("echo 3<a >/dev/fd/3", "read a, write /dev/fd/3, ?"),
        ("cat /proc/self/cwd/a", "read /proc/self/cwd/a, ?"),
        ("rm /dev/null", "write /dev/null"),
    ]);
}

/// The disk of a server on another machine.
struct NoFiles;

impl Files for NoFiles {
    fn kind(&self, _: &str) -> Option<Kind> {
        None
    }

    fn glob(&self, _: &str) -> Option<Vec<String>> {
        None
    }
}

#[test]
fn what_needs_a_disk_a_directory_or_a_home_is_unknown_without_one() {
    let project = Project::new();
    let read = |shell: &Shell, command| project.summary(&shell.read(command).unwrap());
    let remote = Shell {
        files: &NoFiles,
        ..project.shell()
    };
    assert_eq!(read(&remote, "cat *.rs"), "?");
    assert_eq!(read(&remote, "tool a"), "?");
    assert_eq!(read(&remote, "cd src; cat a"), "read a, read src/a");
    assert_eq!(read(&remote, "cp a b"), "read a, write b, write b/a");
    let lost = Shell {
        directory: None,
        home: None,
        ..project.shell()
    };
    assert_eq!(read(&lost, "cat a /b"), "read /b, ?");
    assert_eq!(read(&lost, "cat ~/a"), "?");
    assert_eq!(read(&lost, "cd /usr && cat a"), "read /usr/a");
}
