"""The cells of a table in a text file, however it was saved."""

import csv
from io import StringIO
from pathlib import Path

import charset_normalizer
import clevercsv

from warmer.errors import WarmerError

_SAMPLE = 20_000  # Characters that are enough to tell the dialect.


def read_cells(path: Path) -> list[list[str]]:
    """The rows that hold anything, with cells stripped of spaces and all rows equally long."""
    try:
        # File names and symbols look like a mess to the default threshold, even in valid UTF-8.
        decoded = charset_normalizer.from_path(path, threshold=0.5).best()
    except OSError as error:
        raise WarmerError(f"Cannot read {path}: {error.strerror}. Check its name.") from error
    if decoded is None:
        raise WarmerError(f"Cannot read {path}: it is not text. Save the table as CSV.")
    text = StringIO(str(decoded), newline=None).read()
    try:
        dialect = clevercsv.Detector().detect(text[:_SAMPLE], delimiters=[",", ";", "\t", "|"])
        # Backslashes are left alone: in a table of files they are Windows' separators.
        reader = csv.reader(
            StringIO(text),
            delimiter=(dialect and dialect.delimiter) or ",",
            quotechar=(dialect and dialect.quotechar) or '"',
            skipinitialspace=True,
        )
        rows = [cells for row in reader if any(cells := [cell.strip() for cell in row])]
    except (csv.Error, clevercsv.Error) as error:
        raise WarmerError(f"Cannot read {path}: {error}. Save the table as CSV.") from error
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]
