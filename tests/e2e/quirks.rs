//! Servers and clients whose use of the protocol has quirks.
