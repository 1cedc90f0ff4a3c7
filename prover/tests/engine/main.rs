//! The whole prover against stock code. These are apart from the unit tests so that the kernels are
//! not compiled a second time for them.
#![cfg(test)]

mod statement;

use std::{fs, sync::LazyLock};

use statement::statement;
use zkmcp_circuits::*;
use zkmcp_keys::ProvingKey;
use zkmcp_prover::*;

static KEY: LazyLock<ProvingKey> = LazyLock::new(|| zkmcp_keys::generate().unwrap());

/// The engine, and whether its tables had to be built.
fn open(kernel: Kernel, folder: &std::path::Path, id: u8) -> (Engine, bool) {
    let mut built = false;
    let mut key = || {
        built = true;
        Ok(KEY.clone())
    };
    (
        Engine::open(kernel, folder, Digest([id; 32]), &mut key, &|_, _| {}).unwrap(),
        built,
    )
}

mod stock_code_accepts_our_proofs_and_only_of_true_statements {
    use super::{Kernel, hold_against_stock_code};

    #[test]
    fn on_the_portable_kernel() {
        hold_against_stock_code(Kernel::Portable);
    }

    #[test]
    #[cfg(target_arch = "x86_64")]
    #[cfg_attr(not(host_has_avx2), ignore = "this processor lacks AVX2")]
    fn on_the_avx2_kernel() {
        hold_against_stock_code(Kernel::Avx2);
    }

    #[test]
    #[cfg(target_arch = "x86_64")]
    #[cfg_attr(not(host_has_avx512), ignore = "this processor lacks AVX-512")]
    fn on_the_avx512_kernel() {
        hold_against_stock_code(Kernel::Avx512);
    }

    #[test]
    #[cfg(target_arch = "x86_64")]
    #[cfg_attr(not(host_has_ifma), ignore = "this processor lacks AVX-512 IFMA")]
    fn on_the_ifma_kernel() {
        hold_against_stock_code(Kernel::Ifma);
    }
}

fn hold_against_stock_code(kernel: Kernel) {
    assert!(Kernel::available().contains(&kernel));
    let stock = StockProver::new(KEY.clone());
    let verifier = stock.verifier();
    let (public, witness) = statement(1, 5);
    assert!(verifier.verify(&public, &stock.prove(&public, &witness).unwrap()));
    let folder = tempfile::tempdir().unwrap();
    let (engine, _) = open(kernel, folder.path(), 0);
    // With nothing kept, after the same rule, after another, and after a false statement.
    for (rule, count) in [
        (1, 5),
        (1, 5),
        (1, 47),
        (2, 1),
        (1, 0),
        (1, 16),
        (0, 0),
        (2, 0),
        (2, 30),
    ] {
        let (public, witness) = statement(rule, count);
        let proof = engine.prove(&public, &witness).unwrap();
        assert_eq!(
            verifier.verify(&public, &proof),
            holds(&public, &witness).is_ok(),
            "{kernel:?} {rule} {count}"
        );
        assert!(!verifier.verify(
            &PublicInputs {
                binding: public.root,
                ..public
            },
            &proof
        ));
    }
    let [first, second] = [(); 2].map(|()| engine.prove(&public, &witness).unwrap());
    assert!(
        [0..32, 32..96, 96..128]
            .into_iter()
            .all(|point| first[point.clone()] != second[point]),
        "each proof is blinded afresh"
    );
}

#[test]
fn tables_are_rebuilt_unless_whole_and_for_this_key() {
    let kernel = Kernel::available()[0];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(format!("tables-{}.bin", kernel.name()));
    let built = |id| open(kernel, folder.path(), id).1;
    assert!(built(0));
    let (engine, again) = open(kernel, folder.path(), 0);
    assert!(!again && engine.is_intact());

    let whole = fs::read(&path).unwrap();
    let mut damaged = whole.clone();
    damaged[whole.len() - (4 << 20)..whole.len() - (1 << 20)].fill(0xff);
    let mut file = fs::OpenOptions::new().write(true).open(&path).unwrap();
    std::io::Write::write_all(&mut file, &damaged).unwrap();
    assert!(!engine.is_intact());

    let (engine, again) = open(kernel, folder.path(), 0);
    assert!(!again, "only a proof reads the points");
    let (public, witness) = statement(1, 5);
    let refusal = engine.prove(&public, &witness);
    assert!(matches!(refusal, Err(ProverError::Damaged)));
    assert!(!engine.is_intact());
    assert!(built(0));
    assert!(fs::read(&path).unwrap() == whole);

    // A bit of the list of rows, of a point, and of a checksum.
    for at in [40, whole.len() / 2, whole.len() - 1000] {
        let mut damaged = whole.clone();
        damaged[at] ^= 1;
        fs::write(&path, damaged).unwrap();
        assert!(open(kernel, folder.path(), 0).0.check_tables().is_err());
        assert!(!path.exists());
    }

    fs::write(&path, &whole[..whole.len() / 2]).unwrap();
    assert!(built(0));
    assert!(built(1));
}
