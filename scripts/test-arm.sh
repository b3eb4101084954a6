#!/usr/bin/env bash
# Runs the core's unit tests for aarch64 under emulation, which exercises the NEON kernels on an
# x86-64 Debian machine. Arguments go to `cargo test`.
set -euo pipefail
cd "$(dirname "$0")/.."
target=aarch64-unknown-linux-gnu

if ! command -v qemu-aarch64 >/dev/null || ! command -v aarch64-linux-gnu-gcc >/dev/null; then
  echo "First: apt-get install qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross" >&2
  exit 1
fi

if [ ! -d "$(rustc --print target-libdir --target $target)" ]; then
  if ! command -v micromamba >/dev/null; then
    echo "First: rustup target add $target" >&2
    exit 1
  fi
  toolchain=${BRISKTOK_DEV_CACHE:-$HOME/.cache/brisktok-dev}/rust-aarch64
  [ -x "$toolchain/bin/cargo" ] ||
    micromamba create -qy -p "$toolchain" -c conda-forge rust=1.94.0 rust-std-$target=1.94.0
  export PATH=$toolchain/bin:$PATH
  export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc
fi

export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
cargo test --package brisktok-core --lib --target $target "$@"
