//! Key files. The large ones take far longer to read, so they are a target of their own.

use std::sync::LazyLock;

use zkmcp_circuits::{CIRCUIT_ID, Digest, Matrices};
use zkmcp_receipt::{SecretKey, VerifyingKey};

const PROVING: &[u8] =
    include_bytes!("../../tests/released/0.1.0/zkmcp/keys/proving-0x3a82ce05722a7033.key");

static MATRICES: LazyLock<Matrices> = LazyLock::new(Matrices::build);
static ZKEY: LazyLock<Vec<u8>> = LazyLock::new(|| {
    std::fs::read(
        std::env::var("ZKMCP_FUZZ_ZKEY").expect("ZKMCP_FUZZ_ZKEY names the .zkey of a ceremony"),
    )
    .unwrap()
});

/// `patch` goes over `file`, at the place that its first bytes give: most often near one of the ends.
fn patched(file: &[u8], patch: &[u8]) -> Vec<u8> {
    let Some((&[how, low, high], patch)) = patch.split_first_chunk() else {
        return Vec::new();
    };
    let mut file = file.to_vec();
    let offset = usize::from(u16::from_le_bytes([low, high]));
    let at = [
        offset % 1024,
        file.len() - offset % 2048,
        (offset * file.len()) >> 16,
    ][usize::from(how % 3)];
    let end = if how >= 0xf0 {
        file.len()
    } else {
        file.len().min(at + patch.len())
    };
    file.splice(at..end, patch.iter().copied());
    file
}

pub(crate) fn keys(bytes: &[u8]) {
    _ = zkmcp_keys::decode(bytes);
    _ = zkmcp_keys::import(bytes, &*MATRICES);
    _ = serde_json::from_slice::<VerifyingKey>(bytes);
    _ = str::from_utf8(bytes).map(SecretKey::from_file_text);
}

/// Real ones with a part replaced, since their checks would turn all else away at once.
pub(crate) fn large_keys(bytes: &[u8]) {
    match bytes.split_first() {
        Some((which, patch)) if which % 2 == 0 => {
            _ = zkmcp_keys::import(&patched(&ZKEY, patch), &*MATRICES)
        }
        Some((_, patch)) => {
            let (header, rest) = PROVING.split_at("zkmcp proving key 1\n".len() + CIRCUIT_ID.len());
            let body = patched(&rest[32..], patch);
            _ = zkmcp_keys::decode(
                &[header, &Digest::labelled("proving-key", &[&body]).0, &body].concat(),
            );
        }
        None => {}
    }
}
