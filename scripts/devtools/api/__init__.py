"""Compares public APIs.

A `subject` is a crate with some features. Its `surface`, read from rustdoc's JSON, holds the paths,
signatures (`render`) and trait impls. Auto traits are put to the compiler instead (`probe`).
"""
