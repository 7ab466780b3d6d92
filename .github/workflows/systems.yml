# Runs `.ci/run`. What that can only emulate, model or compile is run on the real systems.
name: Systems

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  FEATURES: full,test-util,portable
  CARGO_INCREMENTAL: 0

defaults:
  run:
    shell: bash

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # It installs Debian's packages as root, and runs outside tests in namespaces of their own.
    container:
      image: rust:bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@v4
        with:
          # The steps `python` and `api` compare with earlier commits.
          fetch-depth: 0
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - name: Test on the native backend
        run: |
          # Some tests open more descriptors than macOS allows by default.
          if [[ $RUNNER_OS == macOS ]]; then ulimit -n 4096; fi
          cargo +stable test --no-fail-fast --features "$FEATURES"
      - name: Test on poll(2)
        if: ${{ !cancelled() && runner.os != 'Windows' }}
        env:
          TOKAIDO_BACKEND: poll
        run: |
          ulimit -n 4096
          cargo +stable test --no-fail-fast --features "$FEATURES" --test reactor --test poll --test net

  freebsd:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: vmactions/freebsd-vm@v1
        with:
          envs: FEATURES CARGO_INCREMENTAL
          usesh: true
          copyback: false
          prepare: pkg install -y rust
          run: cargo test --no-fail-fast --features "$FEATURES"

  # The tests of the modules with `unsafe` code, save those that make system calls.
  miri:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install nightly --profile minimal --component miri,rust-src --no-self-update
      - name: Tasks, timers and local tasks
        run: cargo +nightly miri test --features "$FEATURES" --test wasm
      - name: Wakers and the run queues
        if: ${{ !cancelled() }}
        run: >-
          cargo +nightly miri test --features "$FEATURES" --test runtime -- wakers::
      - name: The wait list, the cells and the channels
        if: ${{ !cancelled() }}
        run: >-
          cargo +nightly miri test --features "$FEATURES" --test sync --
          broadcast:: cells:: locks:: mpsc:: notify:: oneshot:: semaphore:: watch:: --skip burst
      - name: ReadBuf
        if: ${{ !cancelled() }}
        run: >-
          cargo +nightly miri test --features "$FEATURES" --test io -- reading::
