"""The C and Java libraries, packaged as users get them."""

import base64
import os
import shlex
import sys

import pytest

from tests.native.tools import build, program, run
from tests.support import ROOT


@pytest.fixture
def rank_file(tmp_path):
    tokens = [bytes([byte]) for byte in range(256)] + [b"ab"]
    lines = [b"%s %d\n" % (base64.b64encode(token), rank) for rank, token in enumerate(tokens)]
    (tmp_path / "my.tiktoken").write_bytes(b"".join(lines))
    return tmp_path / "my.tiktoken"


@pytest.fixture(scope="session")
def c_folder(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("the tests in C use Linux's loader and /proc")
    program("cc")
    return build("c", tmp_path_factory.mktemp("c"))


@pytest.fixture(scope="session")
def compile_c(c_folder):
    """Compiles a file of rust/capi with the flags that pkg-config gives."""

    def compile_c(source, *, link=True):
        env = {"PKG_CONFIG_PATH": str(c_folder / "lib/pkgconfig")}
        asked = ["--cflags", "--libs"] if link else ["--cflags"]
        flags = shlex.split(run("pkg-config", *asked, "brisktok", env=env))
        source = ROOT / "rust/capi" / source
        strict = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pthread"]
        made = c_folder / source.stem
        run("cc", *strict, source, *flags, "-ldl", f"-Wl,-rpath,{c_folder}/lib", "-o", made)
        return made

    return compile_c


@pytest.fixture(scope="session")
def jar(tmp_path_factory):
    program("javac")
    return next(build("java", tmp_path_factory.mktemp("java")).glob("*.jar"))


@pytest.fixture(scope="session")
def java(jar):
    """The command that runs a class of java/src/test."""
    classes = jar.parent / "classes"
    sources = ROOT.glob("java/src/test/java/*.java")
    run("javac", "--release=17", "-encoding", "UTF-8", "-cp", jar, "-d", classes, *sources)
    return ["java", "-cp", f"{jar}{os.pathsep}{classes}"]
