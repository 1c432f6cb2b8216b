"""The class models of a collection's concepts, and what they lead a search to expect."""

from collections.abc import Iterable
from contextlib import nullcontext, suppress
from functools import cache
from weakref import WeakKeyDictionary

from warmer.blas import serial_blas
from warmer.collection import catalogue
from warmer.collection.collection import Collection
from warmer.collection.generation import Generation
from warmer.collection.spaces import Space
from warmer.errors import WarmerError
from warmer.search.concepts import store
from warmer.search.concepts.model import ClassModel
from warmer.search.concepts.training import Training
from warmer.search.examples import Outsider
from warmer.search.leads import Lead
from warmer.search.naming import check_known
from warmer.search.sharing import Vector

# Each generation's models, with the concepts' numbers. A change to any concept bears on all.
_models: WeakKeyDictionary[Generation, tuple[dict[str, int], dict[str, ClassModel]]] = (
    WeakKeyDictionary()
)


def model(collection: Collection, name: str) -> ClassModel:
    """A concept as it stands now. It is learned when it is first needed."""
    generation = collection.generation
    with catalogue.opened(collection.path) as database:
        numbers = store.numbers(database)
        check_known(collection.path, "concept", name, numbers)
        learned_from, models = _models.get(generation, ({}, {}))
        if learned_from != numbers:
            _, models = _models[generation] = numbers, {}
        if name in models:
            return models[name]
        lessons = {n: store.read(database, numbers[n], outsiders=n == name) for n in numbers}
    training = Training.of(generation, lessons.pop(name), list(lessons.values()))
    if training is None:
        raise WarmerError(
            f"No example of the concept {name!r} is in {collection.path} now. "
            "Put them back and index again, or teach it new ones."
        )
    # What users have taught covers their examples and little else, so it would promise too much.
    with serial_blas():
        models[name] = ClassModel(list(generation.spaces.values()), training)
    return models[name]


def checked(names: Iterable[str]) -> list[str]:
    """The concepts of a query, each once. A minus stands before those that are unwanted."""
    given = [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)
    for name in given:
        if not isinstance(name, str):
            raise WarmerError(f"{name!r} is no name of a concept. Give names as text.")
        if f"-{name}" in given:
            raise WarmerError(f"The concept {name!r} is both wanted and unwanted. Choose one.")
    return list(dict.fromkeys(given))


def leads(collection: Collection, names: list[str], *, lenient: bool) -> list[Lead]:
    """What each concept leads one to expect. If ``lenient``, those that are gone are left out."""
    found = []
    for name in names:
        with suppress(WarmerError) if lenient else nullcontext():
            found.append(_lead(collection, name))
    return found


def _lead(collection: Collection, name: str) -> Lead:
    concept, sign = model(collection, name.removeprefix("-")), -1 if name.startswith("-") else 1

    @cache
    def hint(outsider: Outsider) -> float:
        return sign * concept.chance(outsider)

    @cache
    def on_map(space: Space) -> list[Vector]:
        return [sign * impulses for impulses in concept.on_map(space)]

    return Lead(sign * concept.chances, hint, sign > 0, (on_map,), is_of_concepts=True)
