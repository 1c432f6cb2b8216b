"""Rare-class recall on caltech after three saved searches per class, against none."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import print_table, run_tables

import warmer
from warmer.search.labels import folder_labels


def past_searches(collection, labels, wrong):
    """Three searches a class, by a user who gets the share ``wrong`` of the marks wrong."""
    random, searches = np.random.default_rng(1), []
    for label in sorted(set(labels.values())):
        members = [id for id in labels if labels[id] == label]
        for start in random.choice(members, 3, replace=False).tolist():
            search = warmer.Search(collection, like=start)
            for _ in range(5):
                for hit in search.next(10):
                    right = (labels[hit.id] == label) != (random.random() < wrong)
                    search.mark(**{"relevant" if right else "irrelevant": hit.id})
            searches.append(search)
    return searches


def history(data):
    rows = []
    with TemporaryDirectory() as work:
        blank = warmer.index(data / "caltech", into=Path(work, "blank"))
        labels = folder_labels(blank)
        for name, wrong in ("None", None), ("Truthful", 0), ("A tenth of the marks wrong", 0.1):
            collection = warmer.Collection(shutil.copytree(blank.path, Path(work, name)))
            if wrong is not None:
                for number, search in enumerate(past_searches(collection, labels, wrong)):
                    search.save(str(number))
            recall = warmer.evaluate(collection, labels, methods=["gp", "som"], searches=160).recall
            rows.append([name, *(f"{values[-1]:.3f}" for values in recall.values())])
    print_table(["Past searches", "gp", "som"], rows)


if __name__ == "__main__":
    run_tables(__doc__, [history])
