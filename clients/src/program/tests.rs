use std::os::unix::fs::symlink;

use tempfile::TempDir;

use super::*;

struct Disk {
    root: PathBuf,
    _folder: TempDir,
}

impl Disk {
    fn new() -> Self {
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        Self {
            root: folder.path().canonicalize().unwrap(),
            _folder: folder,
        }
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    /// It gives the link's folder.
    fn link(&self, folder: &str, target: &Path) -> PathBuf {
        let folder = self.root.join(folder);
        fs::create_dir_all(&folder).unwrap();
        symlink(target, folder.join(NAME)).unwrap();
        folder
    }
}

#[test]
fn each_package_managers_folder_is_known_for_what_it_is() {
    let disk = Disk::new();
    for mark in [
        "uv-cache/CACHEDIR.TAG",
        "uv-cache/archive-v0/x/pyvenv.cfg",
        "uv/tools/zkmcp/CACHEDIR.TAG",
        "uv/tools/zkmcp/pyvenv.cfg",
        "zkmcp-0.1.0/target/CACHEDIR.TAG",
        "zkmcp-0.1.0/target/release/.cargo-lock",
    ] {
        disk.write(mark, "");
    }
    for (folder, place) in [
        (".npm/_npx/5a/node_modules/@zkmcp/linux-x64", Place::Cache),
        ("bunx-0-zkmcp@latest/node_modules/x", Place::Cache),
        ("uv-cache/archive-v0/x/bin", Place::Cache),
        (".cache/pipx/5a/bin", Place::Cache),
        ("Library/Caches/pipx/5a/bin", Place::Cache),
        ("homebrew/Cellar/zkmcp/0.1.0/bin", Place::Versioned),
        ("nix/store/5a-zkmcp-0.1.0/bin", Place::Versioned),
        (".pyenv/versions/3.11.7/bin", Place::Versioned),
        ("uv/tools/zkmcp/bin", Place::Lasting),
        ("zkmcp-0.1.0/target/release", Place::Lasting),
        (".cargo/bin", Place::Lasting),
    ] {
        let program = disk.root.join(folder).join(NAME);
        assert_eq!(Place::of(&program), place, "{folder}");
    }
}

#[test]
fn a_versioned_program_is_named_by_a_lasting_link_to_it_and_a_cached_one_by_none() {
    let disk = Disk::new();
    let versioned = disk.write("Cellar/0.1.0/zkmcp", "");
    let cached = disk.write("node_modules/zkmcp", "");
    let search_path = [
        disk.link("other", &cached),
        disk.link("profile-1.2", &versioned),
        disk.link("bin", &versioned),
    ];
    let named = |file| lasting_path(file, search_path.iter().cloned());
    assert_eq!(named(&versioned), Some(disk.root.join("bin/zkmcp")));
    assert_eq!(named(&cached), None);
    assert_eq!(lasting_path(&versioned, std::iter::empty()), None);
}

#[test]
fn the_copy_gives_way_to_a_later_version_or_another_build_and_never_to_an_earlier_one() {
    let disk = Disk::new();
    let directory = Directory::new(Some(disk.root.join("zkmcp"))).unwrap();
    for (version, build, is_copied, kept) in [
        ("0.9.0", "first", true, "first"),
        ("0.9.0", "first", false, "first"),
        ("0.9.0", "rebuilt", true, "rebuilt"),
        ("0.10.0", "later", true, "later"),
        ("0.9.1", "earlier", false, "later"),
    ] {
        let file = disk.write("program", build);
        assert_eq!(copy(&directory, &file, version).unwrap(), is_copied);
        assert_eq!(fs::read_to_string(directory.file(COPY)).unwrap(), kept);
    }
    fs::remove_file(directory.file(COPY)).unwrap();
    assert!(copy(&directory, &disk.root.join("program"), "0.9.1").unwrap());
}
