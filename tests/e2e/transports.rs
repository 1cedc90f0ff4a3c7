//! Servers whose pipes and HTTP have quirks.
