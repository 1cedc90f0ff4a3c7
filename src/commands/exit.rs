//! How a command ends.

use zkmcp_directory::OperatorError;

use crate::terminal::output::note;

/// The exit status of a command that ran to its end, or why it did not.
pub(crate) type Exit = Result<i32, OperatorError>;

/// 0 for yes and 1 for no.
pub(crate) fn answer(yes: bool) -> Exit {
    Ok(i32::from(!yes))
}

pub(super) fn report(error: OperatorError) -> i32 {
    note(format_args!("zkmcp: {error}"));
    match error {
        OperatorError::No(_) => 1,
        OperatorError::Wrong(_) => 2,
    }
}
