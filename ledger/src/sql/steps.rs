//! The steps that a schema has yet to take.

use crate::error::LedgerError;

pub(super) struct SchemaStep<'a> {
    /// The version that it makes.
    pub(super) version: u32,
    pub(super) statements: &'a str,
}

pub(super) fn pending<'a>(
    steps: &[&'a str],
    version: u32,
) -> Result<Vec<SchemaStep<'a>>, LedgerError> {
    let Some(rest) = steps.get(version as usize..) else {
        let why = format!("its schema is version {version}, from a newer zkmcp");
        return Err(LedgerError::Refused(why));
    };
    let numbered = (version + 1..).zip(rest);
    Ok(numbered
        .map(|(version, statements)| SchemaStep {
            version,
            statements,
        })
        .collect())
}
