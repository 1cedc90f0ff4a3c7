//! The kernels, of which a process picks one at run time.

use std::sync::Arc;

#[cfg(target_arch = "x86_64")]
use crate::lanes::{avx2::Avx2, avx512::Avx512, ifma::Ifma, vector::Radix};
use crate::{
    arithmetic::{Arithmetic, on_lanes},
    lanes::portable::Portable,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Ifma,
}

impl Kernel {
    /// The kernels that this processor can run, the fastest first.
    pub fn available() -> Vec<Self> {
        let kernels = [
            #[cfg(target_arch = "x86_64")]
            Ifma::is_supported().then_some(Self::Ifma),
            #[cfg(target_arch = "x86_64")]
            Avx512::is_supported().then_some(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            Avx2::is_supported().then_some(Self::Avx2),
            Some(Self::Portable),
        ];
        kernels.into_iter().flatten().collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => "avx512",
            #[cfg(target_arch = "x86_64")]
            Self::Ifma => "avx512-ifma",
        }
    }

    pub(crate) fn arithmetic(self) -> Arc<dyn Arithmetic> {
        match self {
            Self::Portable => on_lanes::<Portable>(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => on_lanes::<Avx2>(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => on_lanes::<Avx512>(),
            #[cfg(target_arch = "x86_64")]
            Self::Ifma => on_lanes::<Ifma>(),
        }
    }
}
