//! The `zkmcp` command.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod allocator;

fn main() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    allocator::give_back_what_is_freed();
    // This does not wait for other threads: one may be blocked on standard input.
    std::process::exit(zkmcp::run_command());
}
