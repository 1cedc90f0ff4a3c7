//! A client's entries, started as the client starts them.
