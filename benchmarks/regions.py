"""Segments, search inside pictures, and keyword focus."""

import tempfile
import time
from collections import Counter
from functools import cache, partial
from pathlib import Path

import numpy as np
from collages import collages
from common import arguments, print_table, race
from PIL import Image
from skimage.segmentation import felzenszwalb, slic

import warmer

FOCUSED = "hat", "bag", "jeans", "skirt", "sunglasses"
FOLDERS = {"fashion": "fashion/photos", "caltech": "caltech", "neu": "neu"}
VIEWS = {
    "whole images": ["classic"],
    "`regions`": ["regions"],
    "`regions` and `arrangement`": ["arrangement", "regions"],
    "all": None,
}


@cache
def indexed(name):
    return warmer.index(given.data / FOLDERS[name], into=home / f"{name}.warmer", segments=True)


def keywords():
    lines = (given.data / "fashion/keywords.csv").read_text().split()[1:]
    return {id: words.split(";") for id, words in (line.split(",") for line in lines)}


def masks():
    files = sorted((given.data / "fashion/masks").iterdir())
    return {f"{file.stem}.jpg": np.asarray(Image.open(file)) for file in files}


def segments():
    """How much of the true outlines each method's segments can reproduce, and its time."""
    truths = dict(list(masks().items())[-50:])
    photos = [np.asarray(Image.open(given.data / "fashion/photos" / id)) for id in truths]
    methods = {
        "`warmer.segment`, middle level": lambda photo: warmer.segment(photo)[1],
        "scikit-image `slic`": partial(slic, n_segments=90),
        "scikit-image `felzenszwalb`": partial(felzenszwalb, scale=200, min_size=50),
    }
    large = np.asarray(Image.open(min((given.data / "kodak24").glob("kodim*"))))
    seconds = race(*(partial(method, large) for method in methods.values()), repeats=3)
    rows = []
    for (name, method), taken in zip(methods.items(), seconds, strict=True):
        figures = []
        for labels, truth in zip(map(method, photos), truths.values(), strict=True):
            table = np.zeros((labels.max() + 1, 256))
            np.add.at(table, (labels, truth), 1)
            figures.append([table.any(1).sum(), 1 - table.max(1).sum() / truth.size])
        count, wrong = np.mean(figures, 0)
        rows.append([name, f"{count:.0f}", f"{wrong:.1%}", f"{taken / seconds[0]:.1f}"])
    print_table(["Method", "Segments", "Pixels on the wrong side", "Time"], rows)


def boxes():
    """Each of 30 things lies in ten scenes. A loose box round one copy asks for the other nine."""
    (folder := home / "collages").mkdir(exist_ok=True)
    truth = {}
    for number, (scene, thing, box) in enumerate(collages(given.data)):
        truth[id := f"{number:03}.png"] = thing, np.array(box)
        if not (folder / id).exists():
            scene.save(folder / id)
    collection = warmer.index(folder, into=home / "collages.warmer", segments=True)
    rows = []
    for name, features in VIEWS.items():
        random, found, placed = np.random.default_rng(0), [], []
        for id in list(truth)[::3]:
            thing, box = truth[id]
            margins = np.tile(box[2:] - box[:2], 2) * random.uniform(-0.03, 0.15, 4)
            drawn = (box + margins * [-1, -1, 1, 1]).clip(0, scene.size * 2).astype(int)
            example = warmer.Example(id, box=tuple(drawn))
            hits = warmer.Search(collection, like=example, features=features).next(9)
            true = [hit for hit in hits if truth[hit.id][0] == thing]
            found.append(len(true) / 9)
            for hit in filter(lambda hit: hit.part, true):
                middle, own = np.reshape(hit.part.box, (2, 2)).mean(0), truth[hit.id][1]
                placed.append(((own[:2] <= middle) & (middle <= own[2:])).all())
        rows.append([name, f"{np.mean(found):.2f}", f"{np.mean(placed):.2f}" if placed else ""])
    print_table(["Features", "Copies in the first nine", "Their region lies on the thing"], rows)


def recall():
    """Rare-class recall. On `fashion` each keyword of 30 to 1,050 photos is a class in turn."""
    words = keywords()
    counts = Counter(word for some in words.values() for word in some)
    classes = sorted(word for word, count in counts.items() if 30 <= count <= 1050)

    def recalls(name, features):
        run = partial(warmer.evaluate, indexed(name), methods="gp", features=features)
        if name != "fashion":
            return run(searches=given.searches // 12).recalls["gp"][:, -1]
        # A photo without the keyword is a class of one, which is never searched for.
        tasks = ({id: word in some or id for id, some in words.items()} for word in classes)
        each = given.searches // len(classes)
        results = (run(labels, searches=each, seed=seed) for seed, labels in enumerate(tasks))
        return np.concatenate([result.recalls["gp"][:, -1] for result in results])

    for name in given.sets:
        found = {view: recalls(name, features) for view, features in VIEWS.items()}
        rows = [[view, _mean(own)] for view, own in found.items()]
        print_table([f"`{name}`, {len(found['all'])} searches", "Recall"], rows)


def focus():
    """The share of masked photos with a keyword whose hottest pixel lies on the thing."""
    words, truths = keywords(), masks()
    names = (given.data / "fashion/labels.txt").read_text().split()
    tables = {"true": words}
    for seed in range(given.shuffles):
        order = np.random.default_rng(seed).permutation(list(words))
        tables[f"shuffled, seed {seed}"] = dict(zip(order.tolist(), words.values(), strict=True))
    rows, photos = [], given.data / "fashion/photos"
    for name, table in tables.items():
        collection = warmer.index(photos, into=home / "keywords.warmer", keywords=table)
        shares, seconds = [], []
        for keyword in FOCUSED:
            start = time.perf_counter()
            learned = warmer.focus(collection, keyword)
            seconds.append(f"{time.perf_counter() - start:.1f}")
            ids = [id for id in truths if keyword in words[id]]
            hottest = [truths[id].flat[learned.heatmap(id).argmax()] for id in ids]
            shares.append(np.mean(np.equal(hottest, names.index(keyword))))
        cells = (f"{share:.2f}" for share in [*shares, np.mean(shares)])
        rows.append([name, *cells, ", ".join(seconds)])
    print_table(["Keywords", *FOCUSED, "Mean", "Seconds to learn each"], rows)


def _mean(values):
    return f"{values.mean():.4f} ± {values.std() / len(values) ** 0.5:.4f}"


tables = {table.__name__: table for table in (segments, boxes, recall, focus)}
parser = arguments(__doc__)
parser.add_argument("--only", nargs="+", choices=tables, default=tables)
parser.add_argument("--sets", nargs="+", choices=FOLDERS, default=FOLDERS, help="for recall")
parser.add_argument("--searches", type=int, default=1470, help="on fashion; a twelfth elsewhere")
parser.add_argument("--shuffles", type=int, default=2)
parser.add_argument("--keep", type=Path, help="folder that keeps the collections between runs")
given = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    home = given.keep or Path(scratch)
    for chosen in given.only:
        tables[chosen]()
