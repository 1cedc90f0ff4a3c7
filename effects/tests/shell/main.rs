//! The reader of shell commands, rule by rule, and against `bash` itself.
#![cfg(test)]

mod flow;
mod limits;
mod programs;
mod project;
mod words;
