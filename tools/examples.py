"""Run the examples in the README and the manual, each page in its own copy of the demo's folder.

Blocks fenced as ``sh`` or ``python`` run in order, and a page's Python blocks share their names. A
block is left out if the line before it is a comment such as ``<!-- not run: it downloads -->``.
"""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^(<!-- not run: [^\n]+ -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PATIENCE = 600


def script(page):
    """One Python program that does all that a page shows, or nothing if it shows nothing."""
    steps = []
    for skipped, language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python" and not skipped:
            steps.append(code)
        elif language == "sh" and not skipped:
            steps.append(f"__import__('subprocess').run(['bash', '-exc', {code!r}], check=True)")
    return "\n".join(steps)


def run(page, demo):
    """Whether a page's examples work. What they print is shown only if they do not."""
    folder = shutil.copytree(demo, demo.parent / page.stem / demo.name)
    shutil.rmtree(folder / "defects.warmer")
    (program := folder.parent / "examples.py").write_text(script(page), "utf-8")
    start = time.monotonic()
    with TemporaryFile("w+", errors="replace") as log:
        subprocess.run(
            ["warmer", "index", "defects"], cwd=folder, stdout=log, stderr=log, check=True
        )
        child = subprocess.Popen(
            [sys.executable, program], cwd=folder, stdout=log, stderr=log, start_new_session=True
        )
        with suppress(subprocess.TimeoutExpired):
            child.wait(PATIENCE)
        passed = child.returncode == 0
        with suppress(ProcessLookupError):  # An example may have left a server running.
            os.killpg(child.pid, signal.SIGKILL)
        log.seek(0)
        verdict = "ok" if passed else f"FAILED\n{log.read()[-3000:]}"
    print(f"{page.name} ({time.monotonic() - start:.0f} s): {verdict}", flush=True)
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, help="by default, all")
    parser.add_argument("--demo", type=Path, help="a folder that `warmer demo` has made")
    options = parser.parse_args()
    pages = options.pages or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with TemporaryDirectory() as work, ThreadPoolExecutor(2) as pool:
        demo = Path(work, "warmer-demo")
        if options.demo:
            shutil.copytree(options.demo, demo)
        else:
            subprocess.run(["warmer", "demo", "--into", demo], check=True)
        results = list(pool.map(lambda page: run(page, demo), filter(script, pages)))
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
