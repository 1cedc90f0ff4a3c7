//! What each `policy` command says of sources with errors in them.

use zkmcp_directory::Remark;

use crate::{
    commands::{exit::Exit, flags::Format},
    terminal::output::{note, say_json},
};

pub(super) fn reject(remarks: &[Remark], format: Format) -> Exit {
    remarks.iter().for_each(note);
    if format.json {
        say_json(&serde_json::json!({ "ok": false, "remarks": remarks }))?;
    }
    Ok(1)
}
