//! Reads commands from standard input, each ended by a zero byte, as if they were run here.
//! It prints the reasons of those that are unknown, or with `--all` every effect.

use std::{env, error::Error, io};

use zkmcp_effects::{
    Effect, LocalFiles,
    shell::{Programs, Shell},
};

fn main() -> Result<(), Box<dyn Error>> {
    let shows_all = env::args().any(|argument| argument == "--all");
    let directory = env::current_dir()?;
    let home = env::var("HOME")?;
    let shell = Shell {
        directory: directory.to_str(),
        home: Some(&home),
        programs: &Programs::new(),
        files: &LocalFiles,
    };
    for command in io::read_to_string(io::stdin())?.split_terminator('\0') {
        print!("{command:?}");
        for effect in shell.read(command)? {
            match effect {
                Effect::Unknown { reason } => print!("\t{reason}"),
                effect if shows_all => print!("\t{effect:?}"),
                _ => {}
            }
        }
        println!();
    }
    Ok(())
}
