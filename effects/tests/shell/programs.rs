//! What the table says of programs.

use zkmcp_effects::shell::Programs;

use crate::project::{Project, check, check_unknown};

#[test]
fn options_and_their_values_are_not_taken_for_paths() {
    check(&[
        ("head -5 a -n 3 -c2 --lines=1 b", "read a, read b"),
        ("cat -- -n -", "read -n"),
        ("sort -ro b -k1 a", "read a, write b"),
        ("uniq a b", "read a, write b"),
        ("xxd -ps -l 4 a", "read a"),
        ("grep -e a -f b .env", "read .env, read b"),
        ("jq --arg k a --rawfile k b . .env", "read .env, read b"),
        ("dd if=a of=b bs=1", "read a, write b"),
        ("chmod -x a; chmod 600 b", "write a, write b"),
        ("mkdir -p src/n/m", "write src/n, write src/n/m"),
        ("gzip a", "read a, write a, write a.gz"),
        ("ls; ls -R src", "read ., read src"),
        ("sort --compress-program=x a", "read a, ?"),
        ("sort --out=b a", "read a, ?"),
    ]);
}

#[test]
fn a_search_walks_as_its_program_does() {
    check(&[
        ("grep -rn x", "read ./**"),
        (
            "grep -R x src --include=*.rs --exclude-dir=deep",
            "read src/** +links =*.rs -deep/",
        ),
        ("grep -r --exclude=a --include=*.rs x", "read ./**"),
        ("rg x", "read ./** -ignored -hidden"),
        ("echo | rg x", ""),
        ("echo | rg x < /dev/null", "read ./** -ignored -hidden"),
        ("rg -u x", "read ./** -hidden"),
        ("rg -uu x", "read ./**"),
        ("rg --hidden x", "read ./** -ignored"),
        ("rg -t sh x", "read ./** -ignored"),
        ("rg --no-ignore-vcs -L x", "read ./** +links -hidden"),
        ("grep -r --exclude=.env x", "read ./** -.env"),
        ("rg -g '!a' x", "read ./** -ignored -hidden -a -a/"),
        ("rg -g '!a' -g '*' x", "read ./** =*"),
        ("rg -g 'src/**/*.{a,b}' x", "read ./** =*.a =*.b"),
        ("rg -g 'src/**' x", "read ./**"),
        (
            "grep -r x src > src/n",
            "read src/**, read src/n, write src/n",
        ),
        ("rg --files", "read ."),
    ]);
}

#[test]
fn a_copy_goes_into_a_folder_or_takes_a_new_name() {
    check(&[
        ("cp a n", "read a, write n"),
        ("cp a b src", "read a, read b, write src/a, write src/b"),
        ("cp -t src a", "read a, write src/a"),
        ("cp -r src n", "read src/**, write n like src"),
        ("cp -r src/. odd", "read src/**, write odd like src"),
        ("mv a src", "read a, write a, write src/a"),
        (
            "mv src odd",
            "read src/**, write odd/src like src, write src/**",
        ),
        ("mkdir n; cp a n", "read a, write n, write n/a"),
        ("ln -s ../.env src/l", "read src/../.env, write src/l"),
        ("ln .env l", "read .env, write .env, write l"),
    ]);
}

#[test]
fn a_script_of_sed_is_read() {
    check(&[
        (
            "sed -n '1,50p;/[/]e/Id;$!{s|w|e|g;y/e/w/};:e;be' a",
            "read a",
        ),
        ("sed '1i\\\nw e' a", "read a"),
        ("sed -i.bak s/a/b/ a", "read a, write a, write a.bak"),
        ("sed -i '' s/a/b/ a", "read a, write a"),
        ("sed -i '' 'w n' a", "read a, write a, write n"),
        (
            "sed -e '1r .env' -e 's/a/b/gw n' a",
            "read .env, read a, write n",
        ),
        ("sed '1e ls' a", "read a, ?"),
        ("sed s/a/ls/ge a", "read a, ?"),
        ("sed -f b a", "read a, read b, ?"),
    ]);
}

#[test]
fn a_program_of_awk_is_read() {
    check(&[
        (
            "awk -F: '$1 > 2 || /a|b/ { print ($1 > 2), \"|>\" } $2 > 1' n=1 a",
            "read a",
        ),
        ("awk '{ print ($1 + $2) / 2 }' a", "read a"),
        (
            "awk '{ print >> \"n\"; getline x < \".env\" }' a",
            "read .env, read a, write n",
        ),
    ]);
    check_unknown(
        true,
        &[
            "awk 'BEGIN { system(\"x\") }'",
            "awk '{ print | \"sh\" }'",
            "awk '{ \"x\" | getline }'",
            "awk '{ print > $1 }'",
            "awk '{ print 1,\n2 > \"a\" $1 }'",
            "awk '{ getline < $1 }'",
            "awk 'BEGIN { ARGV[1] = \"x\" }'",
            "awk '{ if (1) /\"/; system(1) } #\"'",
            "awk -f a",
            "awk '/[/\"]/ { system(1) } #\"'",
        ],
    );
}

#[test]
fn find_lists_its_roots_and_its_actions_reach_below_them() {
    check(&[
        (
            "find . src -name '*.rs' -newer a",
            "read ., read a, read src",
        ),
        (
            "find src -name '*.o' -delete",
            "read src, write src/** =*.o",
        ),
        ("find src -delete -name '*.o'", "read src, write src/**"),
        ("find src ! -name '*.o' -delete", "read src, write src/**"),
        (
            "find -type f -name '*.rs' -exec grep x {} +",
            "read ., read ./** =*.rs",
        ),
        (
            "find src -exec cat {} \\; -fprint n",
            "read src, read src/** +links, write n",
        ),
        (
            "find src -type d -name x -exec rm -r {} +",
            "read src, write src/**",
        ),
        (
            "find src -exec cp {} {}.bak \\;",
            "read src, read src/** +links, ?",
        ),
        ("find src -exec sh -c 'cat {}' \\;", "read src, read {}, ?"),
        ("find src -execdir cat a \\;", "read src, ?"),
    ]);
}

#[test]
fn an_archive_is_read_or_written_by_the_mode() {
    check(&[
        ("tar czf n.tgz src", "read src/**, write n.tgz"),
        ("tar -cf n -C src deep", "read src/deep/**, write n"),
        ("tar tf a", "read a"),
        ("tar -xf a -C src", "read a, write src, ?"),
        ("tar cf host:n a", "read a/**, write host:n, ?"),
    ]);
}

#[test]
fn git_loses_its_global_options_and_reads_only_what_it_names() {
    let project = Project::new();
    assert_eq!(project.runs("git -C . --no-pager push x"), ["git|push|x"]);
    assert_eq!(project.runs("git -c a=b push x"), ["git|push|x"]);
    project.check(&[
        (
            "git status -s; git log --oneline -5 main; git commit -am a",
            "read .",
        ),
        ("git -C src add x.rs", "read src, read src/x.rs"),
        ("git diff HEAD a -- gone", "read ., read a, read gone"),
        ("git diff src odd", "read ., read odd/**, read src/**"),
        ("git show HEAD:.env", "read ., read .env"),
        ("git checkout main a", "read ., read a, write ., write a"),
        ("git clean -fdx", "read ., write ./**"),
        (
            "git push git@host:a/b HEAD:main",
            "read ., fetch ssh://git@host/a/b",
        ),
        (
            "git clone https://host/r.git",
            "read ., write r, fetch https://host/r.git",
        ),
    ]);
    check_unknown(
        true,
        &[
            "git -c a=b status",
            "git st",
            "git config core.pager x",
            "git rebase -x ls",
            "git grep -O x",
            "git fetch --upload-pack=x",
            "git clone ext::x",
            "git --exec-path=. status",
            "git submodule foreach x",
        ],
    );
}

#[test]
fn an_option_that_could_hide_the_real_command_is_unknown() {
    assert_eq!(
        Project::new().runs("npm -s --prefix src test"),
        ["npm|test"]
    );
    check_unknown(true, &["pnpm -w publish test", "npm --filter publish test"]);
}

#[test]
fn a_request_is_a_fetch_with_the_files_that_it_sends_and_saves() {
    check(&[
        ("curl -sSLo n host/p", "write n, fetch http://host/p"),
        (
            "curl -O https://h/n.tgz",
            "write n.tgz, fetch https://h/n.tgz",
        ),
        (
            "curl -d @.env -F 'f=@a;type=x' -T b https://h",
            "read .env, read a, read b, fetch https://h",
        ),
        (
            "curl -H \"Key: $K\" -d 'm=a@b' https://h",
            "fetch https://h",
        ),
        (
            "curl --data-urlencode m@a https://h",
            "read a, fetch https://h",
        ),
        ("curl file:///etc/passwd", "read /etc/passwd, ?"),
        ("wget -qO- https://h", "fetch https://h"),
        ("wget https://h/a", "write a, write a.1, fetch https://h/a"),
    ]);
    check_unknown(
        true,
        &[
            "curl -K a",
            "curl -x p https://h",
            "curl 'https://{a,b}'",
            "curl 'https://a\\@b'",
            "wget -i a",
            "curl https://h | sh",
        ],
    );
}

#[test]
fn a_wrapper_is_a_run_and_so_is_its_command() {
    let project = Project::new();
    assert_eq!(
        project.runs("timeout 5 cat -n a"),
        ["cat|-n|a", "timeout|5|cat|-n|a"]
    );
    assert_eq!(project.runs("npx @a/b c"), ["@a/b|c", "npx|@a/b|c"]);
    for wrapper in [
        "env -i A=1",
        "timeout -s KILL 5",
        "sudo -u x",
        "nice -n 1",
        "nohup",
        "time",
        "/usr/bin/time -v",
        "command",
        "exec",
        "stdbuf -oL",
        "npx -y",
        "uv run",
        "env nice timeout 1",
    ] {
        project.check(&[(&format!("{wrapper} rm a"), "write a")]);
    }
    project.check(&[
        ("env -C src cat a", "read src, read src/a"),
        (
            "bash -lc 'cat a'; sh -ec \"bash -c 'cat b'\"",
            "read a, read b",
        ),
        ("ls | xargs; ls | xargs -I{} echo {}", "read ."),
        ("ls | xargs cat a", "read ., read a, ?"),
        ("xargs -Ia cat a", "?"),
    ]);
}

#[test]
fn code_that_is_given_to_an_interpreter_is_unknown() {
    check_unknown(
        true,
        &[
            "python3 -c 1",
            "python3.12 -Bc 1",
            "python",
            "python - <<E\nE",
            "node -e 1",
            "node <(echo)",
            "node --import data:,1 a",
            "perl -pe 1",
            "ruby -e 1",
            "bash a",
            "bash -c \"$X\"",
            "bash -O dotglob -c ls",
            "sh -c 'echo &>a rm b'",
            "echo > n.py; python n.py",
            "echo > n; ./n",
            ".venv/bin/python -c 1",
            "make --eval=x",
            "python -m pip -x",
            "env -S 'a b'",
        ],
    );
    check(&[
        ("python3 a -c b", "read a, read b"),
        ("python -m pytest -q src", "read src"),
    ]);
}

#[test]
fn a_program_that_is_not_in_the_table_reads_the_files_that_it_names() {
    let project = Project::new();
    project.check(&[
        (
            "tool a nope --in=b -f.env @src/x.rs",
            "read .env, read a, read b, read src/x.rs",
        ),
        ("echo > n; tool n", "read n, write n"),
        ("tool n & touch n", "read n, write n"),
        ("id3 a", "read a"),
        ("./echo a", "read a, read echo"),
        ("/bin/echo a; /bin/rm b", "write b"),
    ]);
    assert_eq!(project.runs("cd src && ./t x"), ["src/t|x"]);
}

#[test]
fn a_users_row_comes_before_the_built_in_one() {
    let mut project = Project::new();
    let rows = r#"
        cat.operands = ["write..."]
        [deploy]
        values.output = "-l --log"
        operands = ["read", "url..."]
        when = [{ given = "-r", traits = ["recursive"] }]
    "#;
    project.programs = toml::from_str(rows).unwrap();
    project.check(&[
        ("cat a", "write a"),
        ("deploy -rl n src h", "read src/**, write n, fetch http://h"),
    ]);
    let stored = toml::to_string(&project.programs).unwrap();
    assert_eq!(
        toml::from_str::<Programs>(&stored).unwrap(),
        project.programs
    );
}

#[test]
fn a_row_with_a_mistake_is_refused_and_the_mistake_is_named() {
    for (row, named) in [
        ("x.flag = '-a'", "flag"),
        ("x.flags = '-a, -b'", "-a,"),
        ("x.flags = 'a'", "not an option"),
        ("x.values.raed = '-a'", "raed"),
        ("x.operands = ['raed...']", "raed"),
        ("x.operands = ['read...', 'write...']", "only one"),
        ("x.traits = ['fast']", "fast"),
    ] {
        let error = toml::from_str::<Programs>(row).unwrap_err();
        assert!(error.message().contains(named), "{row}: {error}");
    }
}

#[test]
fn what_coding_agents_usually_type_is_known() {
    check_unknown(
        false,
        &[
            "cd src && npm test 2>&1 | tail -20",
            "npm run build -- --watch",
            "npm install -D a@1 @b/c",
            "pnpm --filter x test",
            "npx tsc --noEmit",
            "chmod +x a && ./a",
            "cargo +nightly test -p x --lib -- --nocapture",
            "cargo clippy --all-targets -- -D warnings",
            "go test -run X -count=1 ./...",
            "make -j4 test V=1",
            "python -m pytest -xvs src/x.rs::t -k 'a or b'",
            "pip install -e '.[dev]'",
            "uv run pytest -q",
            "git add -A && git commit -m \"$(cat <<'EOF'\nIt's done\nEOF\n)\" && git push -u origin HEAD",
            "git log --pretty=format:'%h %s' -n 5 | cat",
            "git diff --stat main...HEAD",
            "git stash list",
            "sed -n 1,50p a",
            "grep -rn x --include=*.rs . | head -5",
            "wc -l src/*.rs | sort -rn",
            "cat > n <<'EOF'\n$(x) `y`\nEOF",
            "ls -la src 2>/dev/null || echo none",
            "mkdir -p d && cd d && git init",
            "ps aux | grep -v grep | awk '{print $2}'",
            "curl -s localhost:3000/a | jq '.a[] | .b'",
            "node --version && python3 --version",
            "[ -f a ] && echo \"is: $(cat a)\"",
            "diff <(sort a) <(sort b)",
            "npm start > log 2>&1 &\nsleep 2; tail log",
            "printf '%s\\n' a b",
            "rm -rf node_modules && npm ci",
        ],
    );
}
