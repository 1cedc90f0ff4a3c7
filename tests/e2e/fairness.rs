//! Large and small calls beside each other.
