"""How long ``warmer --help`` takes, against importing click."""

import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from common import print_table, race

warmer = shutil.which("warmer", path=Path(sys.executable).parent)
run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
commands = [sys.executable, "-c", "import click"], [warmer, "--help"]
peer, ours = race(*(partial(run, command) for command in commands), repeats=21)
row = [f"{1e3 * peer:.0f} ms", f"{1e3 * ours:.0f} ms", f"{ours / peer:.2f} ×"]
print_table(["`import click`", "`warmer --help`", "ratio"], [row])
