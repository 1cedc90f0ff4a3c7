//! A ledger that is lost, cut short, locked or on a full disk.
