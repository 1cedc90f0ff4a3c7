//! A prover or a gateway that was written against a release's contract still fits.

use std::{collections::BTreeSet, path::Path};

/// Each field, value and call, as the wire and generated code know it.
fn declarations(folder: &Path) -> BTreeSet<String> {
    let [file] = protox::compile(["prover.proto"], [folder])
        .unwrap()
        .file
        .try_into()
        .unwrap();
    let fields = file.message_type.iter().flat_map(|message| {
        message
            .field
            .iter()
            .map(move |field| format!("{} {field:?}", message.name()))
    });
    let values = file.enum_type.iter().flat_map(|kind| {
        kind.value
            .iter()
            .map(move |value| format!("{} {value:?}", kind.name()))
    });
    let calls = file.service.iter().flat_map(|service| {
        service
            .method
            .iter()
            .map(move |call| format!("{} {call:?}", service.name()))
    });
    fields
        .chain(values)
        .chain(calls)
        .chain([file.package().into()])
        .collect()
}

#[test]
fn nothing_in_a_released_contract_is_gone_or_changed() {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let releases = here
        .join("../tests/released")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for folder in releases.filter(|path| path.is_dir()) {
        let then = declarations(&folder);
        let now = declarations(here);
        assert!(then.len() > 10);
        assert_eq!(
            then.difference(&now).collect::<Vec<_>>(),
            [""; 0],
            "against {}",
            folder.display()
        );
    }
}
