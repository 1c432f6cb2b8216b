"""One round of a search, to be timed."""

import warmer


def one_round(collection, wanted, others):
    """Each round marks the last page and takes back as many marks, so their number stays."""
    others = list(others)
    search = warmer.Search(collection, like=wanted, unlike=others)

    def run():
        others.extend(page := [hit.id for hit in search.page])
        search.unmark(others[: len(page)])
        del others[: len(page)]
        search.mark(irrelevant=page)
        search.next(20)

    return run
