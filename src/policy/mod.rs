//! `zkmcp policy`.

mod check;
mod compile;
mod explain;
mod rejection;
mod replay;
mod test;

use zkmcp_directory::{Directory, config::Config, policy::on_large_stack};

use crate::{cli::Policy, commands::exit::Exit};

pub(crate) fn run(directory: &Directory, command: Policy) -> Exit {
    let config = Config::load(directory)?;
    on_large_stack(|| match command {
        Policy::Compile(format) => compile::run(&config, format),
        Policy::Check(format) => check::run(directory, &config, format),
        Policy::Test(format) => test::run(directory, &config, format),
        Policy::Explain(arguments) => explain::run(directory, &config, &arguments),
        Policy::Replay(arguments) => replay::run(directory, &config, arguments),
    })
}
