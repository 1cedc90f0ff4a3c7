//! Runs commands with `bash` under `strace`, and says what each did.

use std::{
    collections::BTreeMap,
    fs,
    path::Path,
    process::{Command, Stdio},
};

#[derive(Debug)]
pub(crate) enum Deed {
    Started(Vec<String>),
    Read(String),
    /// Opened for writing, made, changed or removed.
    Wrote(String),
}

const CALLS: &str = "trace=execve,openat,?open,?creat,chdir,fchdir,?mkdir,mkdirat,?rmdir,?unlink,\
    unlinkat,?rename,?renameat,renameat2,?link,linkat,?symlink,symlinkat,?chmod,fchmodat,truncate";

/// The substitution ends only when every process of a command has, since each holds its pipe.
const DRIVER: &str = r#"
ulimit -f 256
scratch=$1 number=0
shift
for command; do
  cd "$scratch/$number/project"
  HOME=$scratch/$number/home
  unset OLDPWD
  : "$(exec bash -c -- "$command" next-command 8>&1 >/dev/null 2>&1)"
  number=$((number + 1))
done"#;

/// Command `n` runs in `scratch/n/project`.
pub(crate) fn deeds(scratch: &Path, commands: &[&str]) -> Vec<Vec<Deed>> {
    let log = scratch.join("log");
    let status = Command::new("strace")
        .args([
            "-f",
            "--seccomp-bpf",
            "-qq",
            "-z",
            "-y",
            "-xx",
            "-s",
            "9999",
        ])
        .args(["-e", "signal=none", "-e", CALLS, "-o"])
        .arg(&log)
        .args(["bash", "-c", DRIVER, "driver"])
        .arg(scratch)
        .args(commands)
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .env("HOME", scratch)
        .stdin(Stdio::null())
        .status()
        .expect("strace is installed");
    assert!(status.success());

    let mut all: Vec<Vec<Deed>> = Vec::new();
    let mut directories = BTreeMap::new();
    for line in fs::read_to_string(log).unwrap().lines() {
        let (process, call) = line.split_once(' ').unwrap();
        let directory = directories.entry(process).or_default();
        for deed in call_deeds(call.trim_start(), directory) {
            if matches!(&deed, Deed::Started(words) if words.last().unwrap() == "next-command") {
                all.push(Vec::new());
            } else if let Some(deeds) = all.last_mut() {
                deeds.push(deed);
            }
        }
    }
    assert_eq!(all.len(), commands.len());
    all
}

fn unhex(text: &str) -> String {
    let bytes = text.split("\\x").skip(1);
    let bytes: Vec<u8> = bytes
        .map(|it| u8::from_str_radix(it, 16).unwrap())
        .collect();
    String::from_utf8_lossy(&bytes).into()
}

/// Each text is in hexadecimal: a string between quotes, and a descriptor's path between `<` and `>`.
fn call_deeds(call: &str, directory: &mut String) -> Vec<Deed> {
    let Some((name, rest)) = call.split_once('(') else {
        return Vec::new();
    };
    let mut strings = Vec::new();
    let mut paths = Vec::new();
    let mut descriptor = None;
    let parts: Vec<&str> = rest.split_inclusive(['"', '<', '>']).collect();
    for pair in parts.windows(2).filter(|pair| pair[1].starts_with("\\x")) {
        let text = unhex(&pair[1][..pair[1].len() - 1]);
        if pair[0].ends_with("AT_FDCWD<") {
            *directory = text;
        } else if pair[0].ends_with('<') {
            descriptor = Some(text);
        } else {
            let start = descriptor.take().unwrap_or(directory.clone());
            paths.push(Path::new(&start).join(&text).to_str().unwrap().to_owned());
            strings.push(text);
        }
    }
    match name {
        "execve" => return vec![Deed::Started(strings.split_off(1))],
        "chdir" => *directory = paths.remove(0),
        "fchdir" => *directory = descriptor.unwrap(),
        "openat" | "open" | "creat" => {
            // The last descriptor is the result, whose path the kernel has resolved.
            let Some(path) =
                descriptor.filter(|_| !rest.contains("O_DIRECTORY") && !rest.contains("O_PATH"))
            else {
                return Vec::new();
            };
            return match rest.contains("O_RDONLY") {
                true => vec![Deed::Read(path)],
                false => vec![Deed::Wrote(path)],
            };
        }
        "symlink" | "symlinkat" | "link" | "linkat" => {
            return vec![Deed::Wrote(paths.pop().unwrap())];
        }
        _ => return paths.into_iter().map(Deed::Wrote).collect(),
    }
    Vec::new()
}
