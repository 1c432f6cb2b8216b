"""A search's results as a table, a folder of pictures or a contact sheet."""

import json
import secrets
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from warmer.collection.collection import Collection
from warmer.collection.ids import to_path
from warmer.collection.parts import Part
from warmer.errors import WarmerError, check_choice
from warmer.media.output import check_outputs, whole_file
from warmer.search.feedback import Mark

_TABLES, _SHEETS = (".csv", ".tsv", ".xlsx"), (".png", ".jpg", ".jpeg", ".pdf")
_HEADINGS = ("id", "mark", "score", "probability", "file")
_LISTING = "warmer-results.json"


@dataclass(frozen=True)
class Result:
    """An item that was shown or marked. Score and probability are those it was shown with."""

    id: str
    mark: Mark | None
    score: float | None
    probability: float | None
    file: str | None
    part: Part | None = None
    """Where it matched."""

    def to_dict(self) -> dict[str, object]:
        """For JSON."""
        return vars(self) | {"part": self.part and self.part.to_dict()}


def check_target(path: Path, collection: Collection, *, force: bool) -> None:
    """Refuse, before any work is done, a place that results cannot or must not go to."""
    is_folder = path.is_dir() or not path.suffix
    if not is_folder:
        check_choice("export format", path.suffix.lower(), [*_TABLES, ".json", *_SHEETS])
    if is_folder or path.suffix.lower() in _SHEETS:
        if collection.source is None:
            raise WarmerError(f"{collection.path} has no pictures. Export to .csv or .json.")
        for folder in collection.source, collection.masks:
            if folder and Path(folder).is_absolute() and path.resolve().is_relative_to(folder):
                raise WarmerError(
                    f"{path} lies in {folder}, which is never changed. Choose another."
                )
    if path.resolve().is_relative_to(collection.path.resolve()):
        raise WarmerError(f"{path} lies in the collection itself. Choose another place.")
    if not is_folder:
        check_outputs([path], inputs=[], force=force)
    elif path.is_file() or (path.is_dir() and not _holds_only_results(path)):
        raise WarmerError(f"{path} holds other things than exported results. Choose a new folder.")
    elif (path / _LISTING).exists() and not force:
        raise WarmerError(f"{path} exists already. Choose another name, or pass --force.")


def export(
    results: Sequence[Result], path: Path, collection: Collection, *, links: bool, force: bool
) -> None:
    """Write ``results``, whole or not at all, in the form that the extension names."""
    check_target(path, collection, force=force)
    suffix = path.suffix.lower()
    kept = [result for result in results if result.mark != "irrelevant"]
    if path.is_dir() or not suffix:
        _write_folder(kept, path.resolve(), collection, links=links)
    elif suffix == ".json":
        _write_json(results, path)
    elif suffix in _SHEETS:
        from warmer.search.sheet import Tile, write_sheet

        notes = (r.mark or ("" if r.probability is None else f"{r.probability:.0%}") for r in kept)
        tiles = [Tile(r.id, r.part, note) for r, note in zip(kept, notes, strict=True)]
        write_sheet(path, collection, tiles)
    else:
        from warmer.media.tables import write_table

        columns = {name: [getattr(r, name) for r in results] for name in _HEADINGS}
        if any(result.part for result in results):
            columns["part"] = [result.part for result in results]
            columns["place"] = [result.part and result.part.place for result in results]
        write_table(path, list(columns), [list(map(_cell, cells)) for cells in columns.values()])


def _cell(value: str | float | None) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    return (value or "").encode(errors="backslashreplace").decode()


def _write_json(results: Sequence[Result], path: Path) -> None:
    with whole_file(path) as draft:
        draft.write_text(json.dumps([result.to_dict() for result in results], indent=2) + "\n")


def _place(id: str, mark: Mark | None) -> Path:
    """A part lies beside its file, though the name of a page's picture is a path of its own."""
    item, sign, part = id.partition("#")
    return Path(mark or "unmarked", to_path(item) + sign + part.replace("/", "%2F"))


def _write_folder(
    results: Sequence[Result], folder: Path, collection: Collection, *, links: bool
) -> None:
    draft = folder.with_name(f".{secrets.token_hex(6)}")
    try:
        for result in results:
            copy = draft / _place(result.id, result.mark)
            copy.parent.mkdir(parents=True, exist_ok=True)
            # The rest of a film or a mailbox is not the result's to give away.
            if "#" in result.id:
                from warmer.collection import copies

                suffix, data = copies.copy(collection, result.id)
                copy.with_name(copy.name + suffix).write_bytes(data)
            elif links:
                copy.symlink_to(Path(str(result.file)).resolve(strict=True))
            else:
                shutil.copy2(str(result.file), copy)
        _write_json(results, draft / _LISTING)
        if folder.exists():
            shutil.rmtree(folder)
        draft.rename(folder)
    except OSError as error:
        raise WarmerError(
            f"Cannot export to {folder}: {error}. If images have moved, index the folder again."
        ) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _holds_only_results(folder: Path) -> bool:
    """Whether replacing the folder would lose nothing that someone has added to it or edited."""
    files = [path for path in folder.rglob("*") if not path.is_dir()]
    try:
        listing = json.loads((folder / _LISTING).read_bytes())
        listed = {folder / _place(result["id"], result["mark"]) for result in listing}
        written = (folder / _LISTING).stat().st_mtime_ns
    except OSError, ValueError, KeyError, TypeError:
        return not files
    return all(
        (path in listed or ("#" in path.stem and path.with_suffix("") in listed))
        and (path.is_symlink() or path.stat().st_mtime_ns <= written)
        for path in files
        if path != folder / _LISTING
    )
