//! The gRPC contract between a gateway and a prover, generated from `prover.proto`.
//!
//! This crate must not know either side. The `.proto` file is public; this Rust interface is not.

use std::fmt;

use zeroize::Zeroizing;

#[expect(clippy::allow_attributes_without_reason, reason = "generated code")]
mod generated {
    tonic::include_proto!("zkmcp.prover.v1");
}

pub use generated::*;

/// In one `ConsiderRequest`.
pub const MAX_CASES: usize = 1000;

/// The secret that a gateway shows a prover. It does not print, and is zeroed when dropped.
#[derive(Clone)]
pub struct Token(Zeroizing<String>);

impl Token {
    /// `None` unless the text, less the white space round it, is 32 to 512 visible ASCII characters.
    pub fn new(text: &str) -> Option<Self> {
        let text = text.trim();
        let fits =
            (32..=512).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_graphic());
        fits.then(|| Self(Zeroizing::new(format!("Bearer {text}"))))
    }

    /// The value of the `authorization` header.
    pub fn expose_header(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(..)")
    }
}

#[cfg(test)]
mod released;
