"""Runs the tests in java/src/test and the guide's program."""

import re
import sys
import zipfile

import pytest

from tests.native.tools import run
from tests.support import ROOT


def test_every_call(java, rank_file, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    # The JVM prints a warning for each misuse of JNI.
    assert run(*java, "-Xcheck:jni", f"-Djava.io.tmpdir={temporary}", "Calls", rank_file) == ""
    assert sys.platform == "win32" or not any(temporary.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_memory_stays_flat(java):
    # With a fixed heap, any growth is native. The smallest leak in each call would be 32 MB.
    printed = run(*java, "-Xms32m", "-Xmx32m", "-XX:+AlwaysPreTouch", "Memory")
    over_calls, over_loads = map(int, printed.split())
    assert over_calls < 4000 and over_loads < 4000


def test_the_jar_has_its_pom(jar):
    pom = zipfile.ZipFile(jar).read("META-INF/maven/brisktok/brisktok/pom.xml").decode()
    assert f"<version>{jar.stem.removeprefix('brisktok-')}</version>" in pom


def test_the_guide(java, tmp_path):
    code = re.search(r"```java\n(.*?)```", (ROOT / "docs/java.md").read_text("utf-8"), re.S)[1]
    (tmp_path / "First.java").write_text(code, "utf-8")
    printed = run(*java, "-Dfile.encoding=UTF-8", tmp_path / "First.java", "tiny-bert")
    assert printed.splitlines() == ["2 ", "1 😀", "6 token", "7 s", "3 ", "2 x 6"]
