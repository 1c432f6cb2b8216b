"""Pairs each input of ``warmer denoise`` with the files that it will make."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from warmer.errors import WarmerError
from warmer.media import formats, tables
from warmer.media.output import real_path

MARK = "-denoised"
_FLOAT_SUFFIXES = (".tif", ".tiff", ".npy", ".nii", ".nii.gz", ".zarr")


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path
    plot: Path | None = None
    std: Path | None = None

    def absolute(self) -> Job:
        """The job as a process in another folder must be given it."""
        plot, std = (path and path.absolute() for path in (self.plot, self.std))
        return Job(self.source.absolute(), self.target.absolute(), plot, std)


def are_several(inputs: tuple[Path, ...]) -> bool:
    """Whether the arguments may name more than one input. A store or a series is one."""
    return len(inputs) > 1 or (inputs[0].is_dir() and not formats.is_image(inputs[0]))


def plan(
    inputs: tuple[Path, ...],
    output: str | None,
    extras: tuple[Path | None, Path | None],
    *,
    as_float: bool,
    for_tables: bool,
) -> Iterator[Job]:
    """The jobs, given ``-o`` and the files of ``--plot`` and ``--std``."""
    target, several = Path(output or "."), are_several(inputs)
    suffix = formats.split_name(target)[1].lower()
    is_folder = suffix != ".zarr" and (target.is_dir() or str(output).endswith(("/", "\\")))
    if not several and not is_folder:
        yield Job(inputs[0], target, *extras)
        return
    if suffix in formats.ALL_SUFFIXES | tables.SUFFIXES and not is_folder:
        raise WarmerError(f"Several results cannot share the file {target}. Give -o a folder.")
    folder, named = target if output else None, []
    for given in inputs:
        named += _names(given, folder, alone=len(inputs) == 1, for_tables=for_tables)
    suffixes = [_suffix(source, as_float=as_float) for source, _ in named]
    usual = [
        name.with_name(formats.split_name(name)[0] + suffix)
        for (_, name), suffix in zip(named, suffixes, strict=True)
    ]
    counts = Counter(usual)
    for (source, kept), name, suffix in zip(named, usual, suffixes, strict=True):
        if counts[name] > 1 and name != kept:  # Beside a.png, a.gif becomes a.gif.png.
            name = kept.with_name(kept.name + suffix)
        own = (_named_after(path, name) if several else path for path in extras)
        yield Job(source, target / name, *own)


def _suffix(source: Path, *, as_float: bool) -> str:
    """That of the source, if its format can be written and holds the result."""
    if source.suffix.lower() in tables.SUFFIXES and not source.is_dir():
        return tables.written_suffix(source)
    suffix = formats.written_suffix(source)
    return ".tif" if as_float and suffix.lower() not in _FLOAT_SUFFIXES else suffix


def _named_after(path: Path | None, name: Path) -> Path | None:
    if path is None:
        return None
    stem, suffix = formats.split_name(path)
    return path.with_name("-".join([stem, *name.parts]).replace(".", "-") + suffix)


def _names(
    given: Path, folder: Path | None, *, alone: bool, for_tables: bool
) -> list[tuple[Path, Path]]:
    """The inputs that one argument names, each with its result's path under the output folder."""
    mark = "" if folder else MARK
    if not are_several((given,)):
        stem, suffix = formats.split_name(given.resolve() if given.is_dir() else given)
        return [(given, Path(stem + mark + suffix))]
    root = Path() if folder and alone else Path(given.resolve().name + mark)
    found = list(_walk(given, real_path((folder or Path()) / root)))
    images = [path for path in found if formats.is_image(path)]
    sheets = [path for path in found if path.suffix.lower() in tables.SUFFIXES]
    # Tables that lie among images are most likely notes about them.
    if chosen := sheets if for_tables else images or sheets:
        return [(path, root / path.relative_to(given)) for path in chosen]
    raise WarmerError(f"There are no {'' if for_tables else 'images or '}tables in {given}.")


def _walk(folder: Path, results: Path) -> Iterator[Path]:
    """Files, stores and series, but not hidden ones or earlier ``results``."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")) or real_path(path) == results:
            continue
        if not path.is_dir() or formats.is_image(path):
            yield path
        elif not path.is_symlink():
            yield from _walk(path, results)
