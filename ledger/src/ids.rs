//! Naming a decision by the start of its id.

use zkmcp_receipt::Digest;

use crate::{
    error::LedgerError,
    sql::{Sql, params},
};

/// The ids that start with some hex digits.
pub(crate) struct IdRange {
    digits: String,
    pub(crate) low: Digest,
    pub(crate) high: Digest,
}

impl IdRange {
    pub(crate) const ALL: Self = Self {
        digits: String::new(),
        low: Digest([0; 32]),
        high: Digest([0xff; 32]),
    };

    pub(crate) fn starting_with(prefix: &str) -> Result<Self, LedgerError> {
        let digits = prefix.trim().to_ascii_lowercase();
        let digits = digits.strip_prefix("0x").unwrap_or(&digits);
        if digits.len() >= 6
            && let Ok(low) = format!("0x{digits:0<64}").parse()
            && let Ok(high) = format!("0x{digits:f<64}").parse()
        {
            return Ok(Self {
                digits: digits.into(),
                low,
                high,
            });
        }
        let why = "a decision is named by its id, or by six or more of its first hex digits";
        Err(LedgerError::Refused(why.into()))
    }

    pub(crate) fn only_decision(&self, sql: &Sql) -> Result<Digest, LedgerError> {
        let Self { digits, low, high } = self;
        let query = "SELECT nullifier FROM decisions WHERE nullifier BETWEEN ?1 AND ?2 LIMIT 2";
        let why = match sql.all(query, params![low, high])?.as_slice() {
            [only] => return Ok(*only),
            [] => format!("the ledger has no decision 0x{digits}"),
            _ => format!("several decisions start with 0x{digits}; give more digits"),
        };
        Err(LedgerError::Refused(why))
    }
}
