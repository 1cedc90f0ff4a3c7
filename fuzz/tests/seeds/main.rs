//! The seeds, replayed without the fuzzer.

use std::{fs, path::Path, process::Command};

use zkmcp_fuzz::TARGETS;

const FOLDER: &str = env!("CARGO_MANIFEST_DIR");

/// The script is asked, so that there is one list.
fn seeds(target: &str) -> Vec<String> {
    let script = Path::new(FOLDER).join("run");
    let output = Command::new(script)
        .args([target, "--seeds"])
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .map(str::to_owned)
        .collect()
}

#[test]
fn each_target_has_seeds_and_passes_them() {
    for target in &TARGETS {
        let seeds = seeds(target.name);
        // Its inputs are patches to a key, and not files.
        if target.name != "large-keys" {
            assert!(!seeds.is_empty(), "{} has no seed", target.name);
        }
        for seed in seeds {
            println!("{}: {seed}", target.name);
            (target.run)(&fs::read(Path::new(FOLDER).join("..").join(seed)).unwrap());
        }
    }
}

#[test]
fn each_folder_of_seeds_belongs_to_a_target() {
    for folder in fs::read_dir(Path::new(FOLDER).join("seeds")).unwrap() {
        let name = folder.unwrap().file_name();
        assert!(
            TARGETS.iter().any(|target| name == target.name),
            "no target is named {name:?}"
        );
    }
}
