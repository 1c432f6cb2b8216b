"""Making a collection from a folder of files, or bringing it up to date."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path

from warmer import cluster
from warmer.collection import catalogue, context, holding, isolation, masking, tagging
from warmer.collection.catalogue import State
from warmer.collection.collection import Collection
from warmer.collection.dissecting import CHANGED, Plan
from warmer.collection.extraction import Extraction
from warmer.collection.identity import Changes, Found, compare, identify
from warmer.collection.readers import Setting
from warmer.collection.scanning import Print, Scan, fingerprint, order, scan
from warmer.collection.tagging import KeywordSource
from warmer.collection.writer import Writer, writing
from warmer.errors import WarmerError, check_choice
from warmer.features.masks import AUTO
from warmer.features.registry import CLASSIC, MODELS, OF_MASKS, OF_SEGMENTS, REGIONS, expand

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
    scheduler: str | None = None,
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

    ``scheduler`` is the address of a Dask cluster, whose workers see the files under the same path.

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
        scheduler=scheduler,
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
    scheduler: str | None = None,
) -> tuple[Collection, Changes]:
    """:func:`index`, which also tells what it found changed."""
    source = Path(folder).resolve()
    target = Path(f"{Path(folder).name.strip('.') or source.name}.warmer" if into is None else into)
    with ExitStack() as stack:
        # A collection is locked before anything is decided, and made only once all is in order.
        writer = stack.enter_context(writing(target)) if _exists(target) else None
        last = writer.state if writer else None
        masks = masking.choose(masks, last.masks if last else None, source)
        names = _choose_features(features, masks, last)
        if segments is not None:
            names = [name for name in names if name not in OF_SEGMENTS]
            names = [*names, *OF_SEGMENTS * bool(segments)] or list(CLASSIC)
        models = dict(models or {})
        setting = Setting(source, _choose_speech(speech, models.pop("speech", None), last))
        networks = _choose_models(models, names, last)
        plan = Plan(setting, masks, networks, REGIONS in names, isolation.patience())
        scanned = scan(source, without=Path(masks) if masks and masks != AUTO else None)
        listing = None if keywords is None else tagging.read(keywords, list(scanned.stamps))
        stack.enter_context(cluster.joined(scheduler))
        stack.enter_context(isolation.supervised())
        changes = _bring_up(writer or stack.enter_context(writing(target)), scanned, names, plan)
        collection = Collection(target)
    if listing:
        tagging.store(collection, listing)
        changes = replace(changes, unknown=tuple(listing.unknown))
    return collection, changes


def _exists(target: Path) -> bool:
    return os.path.isfile(target / catalogue.FILE)  # noqa: PTH113 (Path's raises if it may not look.)


def _bring_up(writer: Writer, scanned: Scan, features: list[str], plan: Plan) -> Changes:
    """Make the collection hold what was scanned."""
    extraction = Extraction(writer, features, plan)
    found, skipped = _gather(writer, scanned, extraction, plan)
    if not found:
        id, reason = min(skipped.items())
        raise WarmerError(
            f"None of the files under {plan.setting.source} can be read, so nothing was changed. "
            f"The first is {id}: {reason}."
        )
    unread = writer.state.skipped if writer.state else {}
    awaited = {r.id for r in writer.known if not r.present and holding.cause_of(r.id, unread)}
    records = identify(found, writer.known, writer.fresh, awaited=awaited)
    changes, changed = compare(records, writer.known)
    untouched = changes.unchanged == len(records) and not changes.removed
    if writer.previous and extraction.same_features and untouched:
        generation = writer.previous.name
    else:
        turnover = changes.added + changes.changed + changes.removed
        outlines = extraction.outlines(records)
        supplies = extraction.supplies(records, outlines)
        generation = writer.build(records, supplies, outlines=outlines, turnover=turnover)
    folders = {
        id: (writer.folders if holding.cause_of(id, skipped) else scanned.folders).get(id, "")
        for id in holding.folders_of(record.id for record in records)
    }
    source, speech = plan.setting.source, plan.setting.speech
    state = State(source, features, generation, skipped, plan.masks, dict(plan.models), speech)
    writer.publish(state, changed, folders)
    extraction.finish()
    return changes


def _gather(
    writer: Writer, scanned: Scan, extraction: Extraction, plan: Plan
) -> tuple[list[Found], dict[str, str]]:
    """The items that have all their vectors now, and the reason for all that was skipped."""
    source, stamps, known = plan.setting.source, scanned.stamps, writer.known
    hashed = {r.id: Print(r.stamp, r.digest, r.kind) for r in known if r.present}
    prints, unopened = fingerprint(source, stamps, hashed)
    opened = ((id, prints[id]) for id in stamps if id not in unopened)
    found = [Found(id, kind, digest, stamp) for id, (stamp, digest, kind) in opened]
    _check_source(writer, source, found)
    found, unmasked = masking.attach(plan.masks, found, known)
    found, unread = context.attach(found, plan)
    faults = scanned.faults | unopened | unmasked | unread | extraction.compute(found)
    if not (sound := [item for item in found if item.id not in faults]):
        return [], faults
    faults |= holding.unmounted(known, writer.folders, scanned.folders, [*stamps, *faults])
    digests = {id: prints[id].digest for id in faults if id in prints and faults[id] != CHANGED}
    held, faults = holding.hold(known, sound, digests, faults, extraction.is_described)
    return (sorted(sound + held, key=lambda item: order(item.id)) if held else sound), faults


def _choose_features(
    features: Iterable[str] | None, masks: str | None, last: State | None
) -> list[str]:
    """The features of masks come and go with the masks, unless the features are listed.

    Regions stay whatever is listed, as marks may lie on them.
    """
    present = last.features if last and last.source else list(CLASSIC)
    if not masks:
        present = [name for name in present if name not in OF_MASKS] or list(CLASSIC)
    elif not (last and last.masks):
        present = [*present, *OF_MASKS]
    names = present if features is None else expand(features, present)
    if REGIONS in present and REGIONS not in names:
        names += [name for name in present if name in OF_SEGMENTS and name not in names]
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
