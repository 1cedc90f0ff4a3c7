//! The caches against stock code, and against what can happen to their files.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    sync::{LazyLock, atomic::Ordering::Relaxed},
    time::Duration,
};

use ark_bn254::Fr;
use ark_ff::{AdditiveGroup, Field};
use tempfile::TempDir;
use zkmcp_circuits::{Assignment, Digest, Element, Matrices};
use zkmcp_keys::{ProvingKey, Stock};

use super::{
    folder::{MAX_BASELINES, MAX_QUOTIENTS},
    heavy::{PROOFS_BEFORE_THE_FIRST, build},
    kept::{KEPT_RULES, KeptRule},
    *,
};
use crate::{
    Engine, Kernel, StockProver, StockVerifier,
    pace::Pace,
    proof::{Blinding, Prover},
    tests::statement::statement,
};

static KEY: LazyLock<ProvingKey> = LazyLock::new(|| zkmcp_keys::generate().unwrap());
static VERIFIER: LazyLock<StockVerifier> =
    LazyLock::new(|| StockProver::new(KEY.clone()).verifier());

/// The name and the bytes of the tables' file.
static TABLES: LazyLock<(PathBuf, Vec<u8>)> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    open(folder.path());
    let path = files(folder.path(), "bin").remove(0);
    (path.file_name().unwrap().into(), fs::read(&path).unwrap())
});

fn open(folder: &Path) -> Engine {
    let kernel = Kernel::available()[0];
    let mut key = || Ok(KEY.clone());
    Engine::open(kernel, folder, Digest([0; 32]), &mut key, &|_, _| ()).unwrap()
}

fn folder_with_tables() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(&TABLES.0), &TABLES.1).unwrap();
    folder
}

/// A new process, which shares its caches through the folder.
fn process(folder: &TempDir) -> Engine {
    let engine = open(folder.path());
    engine.keep_on_disk(statement(0, 0).0.root);
    engine
}

/// Those with this extension, at any depth.
fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let found = paths.flat_map(|path| {
        if path.is_dir() {
            files(&path, extension)
        } else {
            vec![path]
        }
    });
    found
        .filter(|path| path.extension() == Some(extension.as_ref()))
        .collect()
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

fn kept(engine: &Engine, rule: usize) -> std::sync::Arc<KeptRule> {
    let (public, witness) = statement(rule, 0);
    engine.0.rule(public.root, public.part, &witness).unwrap()
}

#[track_caller]
fn proves(engine: &Engine, rule: usize) {
    let (public, witness) = statement(rule, 5);
    assert!(VERIFIER.verify(&public, &engine.prove(&public, &witness).unwrap()));
}

/// Other tests leave no idle time, so it plays proofs that overlap, among which the work takes its turn.
fn finish_background_work(engine: &Engine) {
    let load = &engine.0.load;
    while engine.0.working.load(Relaxed) {
        load.count(|| load.count(|| ()));
        std::thread::sleep(Duration::from_micros(200));
    }
}

#[test]
fn sums_from_a_baseline_or_a_cached_quotient_equal_fresh_ones() {
    let folder = folder_with_tables();
    let engine = open(folder.path());
    let tables = &engine.0.tables;
    let own = build(&engine.0, &kept(&engine, 1), &Pace::Now).unwrap();
    let matrices = Matrices::build();
    for (rule, count) in [(1, 1), (1, 16), (1, 47), (2, 5), (0, 0)] {
        let (public, witness) = statement(rule, count);
        let fresh = Stock::create_proof_with_reduction_and_matrices(
            &KEY,
            Fr::ZERO,
            Fr::ZERO,
            matrices.abc(),
            Matrices::INSTANCE,
            matrices.constraints(),
            &Assignment::new(&public, &witness).variables,
        )
        .unwrap();
        let baseline = &kept(&engine, rule).baseline;
        let borrowed = Shortcut::borrow(tables, baseline, own.quotient.clone()).unwrap();
        let own = own.is_own(baseline).then_some(Some(&own));
        for shortcut in [None, Some(&borrowed)].into_iter().chain(own) {
            let prover = Prover {
                tables,
                baseline,
                shortcut,
            };
            let unblinded = Blinding {
                r: Fr::ONE,
                s: Fr::ZERO,
            };
            assert_eq!(prover.prove(&public, &witness, unblinded).unwrap(), fresh);
        }
    }
    let mut left = folder.path().read_dir().unwrap();
    assert!(left.nth(1).is_none(), "nothing asked for caches on disk");
}

#[test]
fn a_new_process_reads_a_baseline_that_no_check_has_shaped() {
    let folder = folder_with_tables();
    proves(&process(&folder), 1);
    let [path] = &files(folder.path(), "baseline")[..] else {
        panic!("one rule has one baseline");
    };
    assert_eq!([mode(path), mode(path.parent().unwrap())], [0o600, 0o700]);
    let written = path.metadata().unwrap().modified().unwrap();
    proves(&process(&folder), 1);
    assert_eq!(path.metadata().unwrap().modified().unwrap(), written);

    let first = fs::read(path).unwrap();
    fs::remove_file(path).unwrap();
    let engine = process(&folder);
    for (rule, count) in [(2, 40), (1, 47)] {
        let (public, witness) = statement(rule, count);
        engine.prove(&public, &witness).unwrap();
    }
    assert_eq!(fs::read(path).unwrap(), first);
}

#[test]
fn a_damaged_baseline_spoils_no_proof_and_is_mended() {
    let folder = folder_with_tables();
    proves(&process(&folder), 1);
    let path = files(folder.path(), "baseline").remove(0);
    let whole = fs::read(&path).unwrap();
    proves(&process(&folder), 2);
    let mut others = files(folder.path(), "baseline");
    others.retain(|other| *other != path);
    let flipped = |at: usize| {
        let mut bytes = whole.clone();
        bytes[at] ^= 1;
        bytes
    };
    let another_rules = fs::read(&others[0]).unwrap();
    for bytes in [
        flipped(0),
        flipped(270),
        flipped(30_000),
        whole[..100].to_vec(),
        vec![],
        another_rules,
    ] {
        fs::write(&path, bytes).unwrap();
        proves(&process(&folder), 1);
        assert_eq!(fs::read(&path).unwrap(), whole);
    }
}

#[test]
fn a_rule_in_heavy_use_gets_a_cached_quotient_which_damage_only_takes_away() {
    let folder = folder_with_tables();
    let engine = process(&folder);
    proves(&engine, 2);
    (2..PROOFS_BEFORE_THE_FIRST).for_each(|_| proves(&engine, 1));
    assert!(!engine.0.working.load(Relaxed));
    proves(&engine, 2);
    finish_background_work(&engine);
    assert!(kept(&engine, 1).has_own_quotient());
    for borrower in [2, 0] {
        proves(&engine, borrower);
        finish_background_work(&engine);
        assert!(kept(&engine, borrower).shortcut().is_some());
        proves(&engine, borrower);
    }

    let path = files(folder.path(), "quotient").remove(0);
    assert_eq!(mode(&path), 0o600);
    let second = process(&folder);
    proves(&second, 1);
    assert!(kept(&second, 1).has_own_quotient());

    let whole = fs::read(&path).unwrap();
    let mut blotted = whole.clone();
    blotted[1 << 20..6 << 20].fill(0);
    for bytes in [&whole[..1000], &blotted[..], &[]] {
        fs::write(&path, bytes).unwrap();
        for engine in [&second, &process(&folder)] {
            proves(engine, 1);
            assert!(kept(engine, 1).shortcut().is_none());
        }
        assert!(!path.exists());
    }
    proves(&engine, 2);
}

#[test]
fn the_caches_of_a_policy_go_when_another_takes_its_place() {
    let folder = folder_with_tables();
    let late = process(&folder);
    let engine = process(&folder);
    proves(&engine, 1);
    engine.keep_on_disk(Element(Fr::ONE));
    assert!(engine.0.rules().is_empty());
    proves(&late, 2);
    proves(&engine, 1);
    assert!(files(folder.path(), "baseline").is_empty());
}

#[test]
fn where_nothing_can_be_written_one_cached_quotient_is_kept_in_memory() {
    let folder = folder_with_tables();
    // Permissions do not stop root, and a file in the folder's place does.
    fs::write(folder.path().join("rules"), "").unwrap();
    let engine = process(&folder);
    let rule = kept(&engine, 1);
    rule.set_shortcut(build(&engine.0, &rule, &Pace::Now).unwrap());
    proves(&engine, 1);
    assert!(build(&engine.0, &kept(&engine, 2), &Pace::Now).is_none());
}

#[test]
fn the_caches_are_bounded_on_disk_and_in_memory() {
    let folder = folder_with_tables();
    let engine = process(&folder);
    proves(&engine, 1);
    let first = files(folder.path(), "baseline").remove(0);
    for (extension, count) in [("baseline", MAX_BASELINES), ("quotient", MAX_QUOTIENTS)] {
        for name in 0..count {
            fs::write(first.with_file_name(format!("{name}.{extension}")), "").unwrap();
        }
    }
    proves(&engine, 2);
    assert_eq!(files(folder.path(), "baseline").len(), MAX_BASELINES);
    assert!(build(&engine.0, &kept(&engine, 1), &Pace::Now).is_none());

    // Roots differ in one variable, so their baselines are quickly made.
    let (_, witness) = statement(1, 0);
    for root in 0..=KEPT_RULES as u64 {
        engine.0.rule(Element(root.into()), 1, &witness).unwrap();
    }
    assert_eq!(engine.0.rules().len(), KEPT_RULES);
}

#[test]
fn only_one_process_at_a_time_makes_a_cached_quotient() {
    let folder = folder_with_tables();
    let first = process(&folder);
    let shared = first.0.folder(statement(0, 0).0.root).unwrap();
    let _turn = shared.turn_to_build().ok().unwrap();
    let second = process(&folder);
    assert!(build(&second.0, &kept(&second, 1), &Pace::Now).is_none());
}
