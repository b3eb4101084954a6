name: C and Java libraries

on:
  workflow_call:

permissions:
  contents: read

jobs:
  libraries:
    name: ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu, since a library needs the glibc that it was built with, or a later one.
        runner:
          - ubuntu-22.04
          - ubuntu-22.04-arm
          - macos-15-intel
          - macos-15
          - windows-2025
          - windows-11-arm
    env:
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-java@v5
        with:
          distribution: microsoft
          java-version: "17"
      - run: python scripts/native.py c
      - run: python scripts/native.py java
      - run: >-
          java -cp target/java/brisktok-*.jar java/examples/Encode.java
          rust/brisktok/examples/tiny-bert LICENSE
      - uses: actions/upload-artifact@v4
        with:
          name: c-${{ matrix.runner }}
          path: target/c
      - uses: actions/upload-artifact@v4
        with:
          name: jni-${{ matrix.runner }}
          path: target/java/native

  jar:
    needs: libraries
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with:
          distribution: microsoft
          java-version: "17"
      - uses: actions/download-artifact@v5
        with:
          name: jni-ubuntu-22.04
          path: own
      - uses: actions/download-artifact@v5
        with:
          pattern: jni-*
          merge-multiple: true
          path: target/java/native
      - run: python3 scripts/native.py java --libraries own/linux-x86_64
      - uses: actions/upload-artifact@v4
        with:
          name: jar
          path: target/java/*.jar
