# Tests and packages on all three systems. The packages are kept with the run, and published nowhere.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test-and-package:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup toolchain install 1.95 --profile minimal --component clippy && rustup default 1.95
      - run: cargo clippy --locked --all-targets -- -D warnings
      # On Windows these are the unit tests; there, packaging/check is what drives the binary.
      - run: cargo test --locked
      - run: python packaging/build
      - run: packaging/check
      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.os }}
          path: target/dist/*.whl
          if-no-files-found: error

  # A team needs one npm package that holds every system's binary.
  combine:
    needs: test-and-package
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          pattern: wheel-*
          path: target/dist
          merge-multiple: true
      - run: packaging/build --no-build
      - uses: actions/upload-artifact@v6
        with:
          name: packages
          path: target/dist
          if-no-files-found: error
