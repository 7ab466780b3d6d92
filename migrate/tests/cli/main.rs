//! The commands, run as a user runs them, on workspaces written for each test. No test needs the
//! network: a folder of tiny packages stands for crates.io.

#[cfg(unix)]
mod anywhere;
mod apply;
mod audit;
mod clean;
mod compare;
mod fixture;
mod gates;
mod graph;
mod input;
mod no_std;
mod report;
mod revert;
mod seeds;
mod trial;
mod uses;
mod versions;
