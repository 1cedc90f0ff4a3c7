//! The hook in a client's settings: reading it, putting it in, taking it out, and seeing that it runs.

pub(crate) mod administrators;
pub(crate) mod edit;
pub(crate) mod entry;
pub(crate) mod examine;
pub(crate) mod fault;
pub(crate) mod install;
pub(crate) mod required;
pub(crate) mod switches;
pub(crate) mod trust;
