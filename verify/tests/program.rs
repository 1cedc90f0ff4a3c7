//! `zkmcp-verify`, on what the first release stored. The tests of `zkmcp verify` cover each question.

use std::process::Command;

#[test]
fn the_program_tells_valid_evidence_from_invalid_and_from_a_file_that_is_missing() {
    let stranger = format!("--owner {:064} receipt.json", 1);
    for (flags, status, said) in [
        (
            "--ledger ledger.jsonl --json receipt.json",
            0,
            "\"receipts\"",
        ),
        (&stranger, 1, "owner"),
        ("missing.json", 2, "zkmcp-verify: missing.json"),
    ] {
        let output = Command::new(env!("CARGO_BIN_EXE_zkmcp-verify"))
            .current_dir(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/../tests/released/0.1.0"
            ))
            .args(["--card", "zkmcp/card.json"])
            .args(flags.split(' '))
            .output()
            .unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{text}");
        assert!(text.contains(said), "{text}");
    }
}
