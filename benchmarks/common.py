"""What the benchmark scripts share: their arguments, timing, peak memory and printing."""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path


def arguments(description):
    """A parser that takes the evaluation data's folder as ``--data``."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="folder of evaluation data")
    return parser


def run_tables(description, functions):
    """Call each function with the data's folder, or only those that ``--only`` names."""
    tables = {function.__name__: function for function in functions}
    parser = arguments(description)
    parser.add_argument("--only", nargs="+", choices=tables, default=tables)
    options = parser.parse_args()
    for name in options.only:
        tables[name](options.data)


def race(*runners, repeats=5):
    """The median seconds of each function, after a warm-up, over alternating repeats."""
    times = [[] for _ in runners]
    for _ in range(repeats + 1):
        for runner, taken in zip(runners, times, strict=True):
            start = time.perf_counter()
            runner()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in times]


def peak_memory(code):
    """Peak resident bytes of a new Python process that runs ``code``. Needs Linux."""
    report = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    done = subprocess.run([sys.executable, "-c", code + report], check=True, stdout=subprocess.PIPE)
    return 1024 * int(done.stdout.split()[-1])


def print_table(header, rows):
    """Print rows as the Markdown table that the docs hold."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
