"""Making a collection from a folder of files, or bringing it up to date."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path

from warmer.collection import catalogue, context, masking, tagging
from warmer.collection.catalogue import State
from warmer.collection.collection import Collection
from warmer.collection.describing import Plan
from warmer.collection.extraction import Extraction
from warmer.collection.identity import Changes, Found, compare, identify
from warmer.collection.readers import Setting
from warmer.collection.scanning import fingerprint, kind_of, scan
from warmer.collection.tagging import KeywordSource
from warmer.collection.writer import Writer, writing
from warmer.errors import WarmerError, check_choice
from warmer.features.masks import AUTO
from warmer.features.registry import CLASSIC, MODELS, OF_MASKS, REGIONS, expand

_SPEECH = "openai/whisper-tiny"


def index(
    folder: str | PathLike[str],
    *,
    into: str | PathLike[str] | None = None,
    features: Iterable[str] | None = None,
    masks: str | PathLike[str] | None = None,
    keywords: KeywordSource | None = None,
    segments: bool | None = None,
    speech: bool | None = None,
    models: Mapping[str, str | PathLike[str]] | None = None,
) -> Collection:
    """Index the images, videos, pages and mail under ``folder``, and open the collection.

    ``into`` is the collection's folder, by default ``<folder's name>.warmer`` in the working
    directory. ``features`` lists features and groups; by default a new collection gets
    ``classic`` and an old one keeps its own, and ``"+dinov2"`` adds to those.

    With ``masks``, features are taken inside each image's mask. It is a folder that mirrors the
    images, ``"auto"`` to find the defects, or ``"none"``. ``segments`` gives every picture
    regions, to be searched inside. ``speech`` writes down what is said in videos that have no
    subtitles. ``models`` gives a network another name on Hugging Face or a folder, as in
    ``{"dinov2": path}``. A collection remembers all of these.

    ``keywords`` is a table of ``file`` and ``keywords``, or a dict from one to the other.

    A later run describes only files whose content is new, and one that was interrupted goes on
    where it stopped. Files that cannot be read are listed in :attr:`Collection.skipped`.
    """
    return update(
        folder,
        into=into,
        features=features,
        masks=masks,
        keywords=keywords,
        segments=segments,
        speech=speech,
        models=models,
    )[0]


def update(
    folder: str | PathLike[str],
    *,
    into: str | PathLike[str] | None = None,
    features: Iterable[str] | None = None,
    masks: str | PathLike[str] | None = None,
    keywords: KeywordSource | None = None,
    segments: bool | None = None,
    speech: bool | None = None,
    models: Mapping[str, str | PathLike[str]] | None = None,
) -> tuple[Collection, Changes]:
    """:func:`index`, which also tells what it found changed."""
    source = Path(folder).resolve()
    target = Path(f"{Path(folder).name.strip('.') or source.name}.warmer" if into is None else into)
    last = catalogue.read_state(target) if (target / catalogue.FILE).is_file() else None
    masks = masking.choose(masks, last.masks if last else None, source)
    names = _choose_features(features, masks, last)
    if segments is not None:
        names = [name for name in names if name != REGIONS] + [REGIONS] * segments or list(CLASSIC)
    models = dict(models or {})
    setting = Setting(source, _choose_speech(speech, models.pop("speech", None), last))
    networks = _choose_models(models, names, last)
    stamps, skipped = scan(source, without=Path(masks) if masks and masks != AUTO else None)
    listing = None if keywords is None else tagging.read(keywords, list(stamps))
    with writing(target) as writer:
        hashed = {r.id: (r.stamp, r.digest) for r in writer.known if r.present}
        digests, unopened = fingerprint(source, stamps, hashed)
        found = [
            Found(id, str(kind_of(id)), digests[id], stamps[id]) for id in stamps if id in digests
        ]
        _check_source(writer, source, found)
        found, unmasked = masking.attach(masks, found, writer.known)
        found, unread = context.attach(found, setting)
        extraction = Extraction(writer, names, Plan(setting, masks, networks, REGIONS in names))
        skipped |= unopened | unmasked | unread | extraction.compute(found)
        records = identify(
            [item for item in found if item.id not in skipped], writer.known, writer.fresh
        )
        if not records:
            id, reason = min(skipped.items())
            raise WarmerError(
                f"None of the files under {source} can be read, so nothing was changed. "
                f"The first is {id}: {reason}."
            )
        changes, changed = compare(records, writer.known)
        untouched = changes.unchanged == len(records) and not changes.removed
        if writer.previous and extraction.same_features and untouched:
            generation = writer.previous.name
        else:
            turnover = changes.added + changes.changed + changes.removed
            outlines = extraction.outlines(records)
            supplies = extraction.supplies(records, outlines)
            generation = writer.build(records, supplies, outlines=outlines, turnover=turnover)
        writer.publish(
            State(source, names, generation, skipped, masks, networks, setting.speech), changed
        )
        extraction.finish()
        collection = Collection(target)
    if listing:
        tagging.store(collection, listing)
        changes = replace(changes, unknown=tuple(listing.unknown))
    return collection, changes


def _choose_features(
    features: Iterable[str] | None, masks: str | None, last: State | None
) -> list[str]:
    """The features of masks come and go with the masks, unless the features are listed."""
    present = last.features if last and last.source else list(CLASSIC)
    if not masks:
        present = [name for name in present if name not in OF_MASKS] or list(CLASSIC)
    elif not (last and last.masks):
        present = [*present, *OF_MASKS]
    names = present if features is None else expand(features, present)
    if not masks and (idle := [name for name in names if name in OF_MASKS]):
        raise WarmerError(f"{idle[0]!r} describes a mask. Give --masks a folder, or 'auto'.")
    return names


def _choose_models(
    given: Mapping[str, str | PathLike[str]], features: list[str], last: State | None
) -> dict[str, str]:
    models = MODELS | (last.models if last else {})
    for name, model in given.items():
        check_choice("neural feature", name, MODELS)
        if name not in features:
            raise WarmerError(f"A model is given for {name!r}. Add it with --features +{name}.")
        models[name] = _model(model)
    return {name: models[name] for name in features if name in models}


def _choose_speech(
    wanted: bool | None, model: str | PathLike[str] | None, last: State | None
) -> str | None:
    if wanted is False:
        return None
    present = last.speech if last else None
    return _model(model) if model else present or (_SPEECH if wanted else None)


def _model(name: str | PathLike[str]) -> str:
    return str(Path(name).resolve() if Path(name).is_dir() else name)


def _check_source(writer: Writer, source: Path, found: list[Found]) -> None:
    """A collection follows its folder when that moves, and refuses to become another folder's."""
    if writer.state is None or writer.state.source == source:
        return
    if writer.state.source is not None:
        held = {record.digest for record in writer.known if record.present}
        if 2 * len(held.intersection(item.digest for item in found)) > len(held):
            return
    raise WarmerError(
        f"{writer.folder} is the collection of {writer.state.source or 'some given vectors'}, and "
        f"{source} holds other things. Give that folder a collection of its own with --into."
    )
