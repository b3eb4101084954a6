"""`brisktok run`."""

import os
import subprocess
import sys
from pathlib import Path

import click

_SHIM = Path(__file__).parent.parent / "_shim"


@click.command(
    context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False},
)
@click.option("--tiktoken", is_flag=True, help="Put tiktoken on brisktok too.")
@click.argument(
    "arguments",
    nargs=-1,
    required=True,
    type=click.UNPROCESSED,
    metavar="(SCRIPT | -m MODULE) [ARGUMENTS]...",
)
def run(arguments: tuple[str, ...], tiktoken: bool) -> None:
    """Run a Python program with brisktok in the place of tokenizers.

    The Python processes that it starts get brisktok too.
    """
    shims = [_SHIM, _SHIM / "optional"] if tiktoken else [_SHIM]
    search_path = os.pathsep.join(filter(None, [*map(str, shims), os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, "PYTHONPATH": search_path}
    command = [sys.executable, *arguments]
    if sys.platform == "win32":  # it can't replace a process
        sys.exit(subprocess.call(command, env=environment))
    os.execve(sys.executable, command, environment)
