"""``python -m warmer`` is the ``warmer`` command."""

from warmer.cli import run

run()
