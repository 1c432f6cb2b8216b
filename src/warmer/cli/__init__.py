"""The ``warmer`` command. Each module turns one command into library calls.

Command modules import the library inside their functions, so that ``--help`` loads only click.
"""

import atexit
import gc

import click

from warmer.cli.attribute import attribute
from warmer.cli.changes import changes
from warmer.cli.concept import concept
from warmer.cli.demo import demo
from warmer.cli.denoise import denoise
from warmer.cli.evaluate import evaluate
from warmer.cli.flow import flow
from warmer.cli.focus import focus
from warmer.cli.index import index
from warmer.cli.info import info
from warmer.cli.search import duplicates, search
from warmer.cli.segment import segment
from warmer.cli.serve import serve
from warmer.cli.shell import Commands
from warmer.cli.teaching import history, keywords


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="warmer")
def main() -> None:
    """Clean noisy measurements and find things in image collections, with nothing to tune."""


main.add_command(demo)
main.add_command(denoise)
main.add_command(changes)
main.add_command(flow)
main.add_command(segment)
main.add_command(index)
main.add_command(info)
main.add_command(search)
main.add_command(duplicates)
main.add_command(keywords)
main.add_command(history)
main.add_command(concept)
main.add_command(attribute)
main.add_command(focus)
main.add_command(evaluate)
main.add_command(serve)


def run() -> None:
    """Be the whole process, of which a sixth would go to searching the libraries for garbage."""
    gc.set_threshold(*gc.get_threshold()[:2], 100)  # Only the oldest objects are searched less.
    atexit.register(gc.freeze)
    main(prog_name="warmer")
