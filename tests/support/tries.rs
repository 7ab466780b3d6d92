//! How long the repeated tests run.

/// How often to repeat a test: `full` times with `TOKAIDO_TEST_FULL` set, and `quick` without.
pub fn tries(quick: usize, full: usize) -> usize {
    if std::env::var_os("TOKAIDO_TEST_FULL").is_some() { full } else { quick }
}
