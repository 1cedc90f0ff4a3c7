//! What keeps a client from running the hook.

pub struct HookFault {
    pub what: String,
    pub remedy: String,
}
