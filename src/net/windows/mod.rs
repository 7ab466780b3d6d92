//! What only Windows offers.

pub mod named_pipe;
