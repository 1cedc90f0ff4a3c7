//! The reader of shell commands, rule by rule, and against `bash` itself.
#![cfg(test)]

mod differential;
mod flow;
mod grammar;
mod limits;
mod programs;
mod project;
mod trace;
mod words;
