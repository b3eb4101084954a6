name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  run:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # The export tests get llama.cpp from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup component add rustfmt clippy
      - run: sudo apt-get update && sudo apt-get install -y cbindgen valgrind
      - run: .ci/run
        env:
          # The third-party test data isn't ours to publish, so the tests that need it are skipped.
          BRISKTOK_DATA: none
