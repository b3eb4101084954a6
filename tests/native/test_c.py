"""Runs the tests in rust/capi/tests and the guide's program."""

import re
import sys

from tests.native.tools import program, run
from tests.support import ROOT


def under_valgrind(*command):
    # Tables that last as long as the process are still reachable, or look as if they might be.
    leaks = ["--leak-check=full", "--errors-for-leak-kinds=definite,indirect"]
    return run("valgrind", "--quiet", "--error-exitcode=99", *leaks, *command)


def test_the_header_is_current(tmp_path):
    program("cbindgen")
    run(sys.executable, ROOT / "scripts/native.py", "header", tmp_path)
    # Releases of cbindgen differ in where they put spaces and the comments after #endif.
    made, committed = (
        re.sub(r"(?<=#endif).*|\s", "", (folder / "brisktok.h").read_text("utf-8"))
        for folder in (tmp_path, ROOT / "rust/capi/include")
    )
    assert made == committed, "run `python scripts/native.py header rust/capi/include`"


def test_every_call(compile_c, c_folder, rank_file):
    version = under_valgrind(compile_c("tests/calls.c"), rank_file)
    assert f"Version: {version}" in (c_folder / "lib/pkgconfig/brisktok.pc").read_text()


def test_threads_from_cpp_with_cmake(c_folder, tmp_path):
    program("c++")
    run("cmake", "-S", ROOT / "rust/capi/tests", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={c_folder}")
    run("cmake", "--build", tmp_path)
    assert "brisktok" not in run("ldd", tmp_path / "static").replace(str(tmp_path), "")
    run(tmp_path / "static")
    under_valgrind(tmp_path / "shared")


def test_unloading(compile_c, c_folder):
    run(compile_c("tests/unload.c", link=False), c_folder / "lib/libbrisktok_c.so")


def test_the_guide(compile_c, tmp_path):
    code = re.search(r"```c\n(.*?)```", (ROOT / "docs/c.md").read_text("utf-8"), re.S)[1]
    (tmp_path / "guide.c").write_text(code, "utf-8")
    printed = run(compile_c(tmp_path / "guide.c"), "tiny-bert")
    assert printed == "2 \n4 Héllo\n6 token\n7 s\n8 !\n3 \n"
