//! What a disk adds to a call.

use std::{fs, path::Path};

use serde_json::json;

use super::{call, tool};
use crate::{Disk, Normalizer, OnDisk};

const PATH: &str = "facts.p = { type = 'path', from = ['/p'] }";

fn on_disk(normalizer: &Normalizer, arguments: serde_json::Value) -> Result<OnDisk, String> {
    let reading = normalizer
        .read(&call("t", &arguments))
        .map_err(|error| error.to_string())?
        .unwrap();
    Disk::new(true, &[])
        .unwrap()
        .resolve(&reading)
        .map_err(|error| error.to_string())
}

/// Gives a file a second name in the other case, as a disk that ignores case does.
fn write_in_any_case(folder: &Path, name: &str) {
    fs::write(folder.join(name), "").unwrap();
    fs::hard_link(folder.join(name), folder.join(name.to_uppercase())).unwrap();
}

#[test]
#[cfg(target_os = "linux")]
fn a_disk_is_found_to_ignore_case_for_old_files_and_for_new() {
    let folder = tempfile::tempdir().unwrap();
    let is_caseless = |path: &str| {
        on_disk(&tool(PATH), json!({"p": folder.path().join(path)}))
            .unwrap()
            .caseless
    };
    for name in ["strict", "lax"] {
        fs::create_dir(folder.path().join(name)).unwrap();
    }
    fs::write(folder.path().join("strict/.env"), "").unwrap();
    fs::write(folder.path().join("strict/.ENV"), "").unwrap();
    write_in_any_case(&folder.path().join("lax"), ".env");
    assert!(!is_caseless("strict/.ENV") && !is_caseless("strict/key.PEM"));
    assert!(is_caseless("lax/.ENV") && is_caseless("lax/new/key.PEM"));
}

#[test]
#[cfg(target_os = "linux")]
fn the_first_version_gets_the_likeliest_spelling_in_place_of_folded_checks() {
    let folder = tempfile::tempdir().unwrap();
    write_in_any_case(folder.path(), "a");
    let normalizer = Normalizer::from_toml(&format!("[servers.s.tools.t]\n{PATH}")).unwrap();
    let found = on_disk(&normalizer, json!({"p": folder.path().join("key.PEM")})).unwrap();
    assert!(!found.caseless);
    assert!(found.resolved["p"].contains(folder.path().join("key.pem").to_str().unwrap()));
}

#[test]
fn a_pathspec_is_judged_by_each_file_that_it_could_match() {
    let folder = tempfile::tempdir().unwrap();
    for file in [".env", ".git/HEAD", "src/a.rs", "src/deep/b.rs"] {
        fs::create_dir_all(folder.path().join(file).parent().unwrap()).unwrap();
        fs::write(folder.path().join(file), "").unwrap();
    }
    let normalizer = tool(&format!(
        "{PATH}\nfacts.f = {{ type = 'pathspec', from = ['/f'], within = 'p' }}"
    ));
    let added = |pathspec: &str| {
        let mut found = on_disk(&normalizer, json!({"p": folder.path(), "f": pathspec}))?;
        Ok::<_, String>(Vec::from_iter(found.resolved.remove("f").unwrap_or_default()).join(" "))
    };
    assert_eq!(added("./src/a.rs").unwrap(), "");
    for part in ["src", "src/*.rs"] {
        assert_eq!(added(part).unwrap(), "src/a.rs src/deep/b.rs");
    }
    for whole in [".", "src/..", "*", ".en?", "[.]env", "\\.env"] {
        assert_eq!(added(whole).unwrap(), ".env src/a.rs src/deep/b.rs");
    }
    for refused in [":/.env", ":(icase).ENV", "/repo/.env", "../x"] {
        assert!(added(refused).unwrap_err().contains("`f`"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_path_that_is_too_long_is_told_from_a_name_that_is() {
    let refusal = |path: String| on_disk(&tool(PATH), json!({"p": path})).unwrap_err();
    assert!(refusal("/abc".repeat(1024)).contains("at most 4,095 bytes"));
    assert!(refusal(format!("/{}", "a".repeat(256))).contains("a name in the path"));
    assert!(on_disk(&tool(PATH), json!({"p": "/abcd".repeat(819)})).is_ok());
}
