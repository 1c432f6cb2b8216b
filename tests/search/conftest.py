import numpy as np
import pytest

import warmer


@pytest.fixture(scope="session")
def classes(tmp_path_factory):
    """Six classes of 50 vectors, with ids like "2/17". Only "signal" tells them apart."""
    random = np.random.default_rng(0)
    signal = np.repeat(1.5 * random.normal(size=(6, 10)), 50, 0) + random.normal(size=(300, 10))
    vectors = {"signal": signal} | {name: random.normal(size=(300, 6)) for name in ("din", "hum")}
    ids = [f"{number // 50}/{number % 50}" for number in range(300)]
    return warmer.index_vectors(vectors, into=tmp_path_factory.mktemp("classes"), ids=ids)
