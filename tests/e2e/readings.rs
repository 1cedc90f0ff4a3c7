//! A call is judged as its server will read it.
