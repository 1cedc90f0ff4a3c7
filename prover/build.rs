//! Tells the tests which kernels this machine can run, so that the others are reported as ignored.
//! The prover itself asks the processor when it starts.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(host_has_avx2, host_has_avx512, host_has_ifma)");
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        println!("cargo::rustc-cfg=host_has_avx2");
    }
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        println!("cargo::rustc-cfg=host_has_avx512");
        if is_x86_feature_detected!("avx512ifma") {
            println!("cargo::rustc-cfg=host_has_ifma");
        }
    }
}
