import struct

import numpy as np
import pytest
import tifffile

from warmer import WarmerError
from warmer.media.flo import read_flo, write_flow

FLOW = np.arange(12, dtype=np.float32).reshape(2, 3, 2)


def test_each_format_holds_the_vectors(tmp_path):
    for name in "a.flo", "a.npy", "a.tif":
        write_flow(tmp_path / name, FLOW)
    assert (tmp_path / "a.flo").read_bytes() == struct.pack("<fii12f", 202021.25, 3, 2, *range(12))
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), FLOW)
    np.testing.assert_array_equal(np.dstack(tifffile.imread(tmp_path / "a.tif")), FLOW)


def test_unknown_motion_comes_back_and_damage_is_named(tmp_path):
    path, flow = tmp_path / "a.flo", np.where(FLOW < 2, np.nan, FLOW)
    write_flow(path, flow)
    np.testing.assert_array_equal(read_flo(path), flow)
    for content, message in (path.read_bytes()[:-4], "cut short"), (b"text", "not a Middlebury"):
        path.write_bytes(content)
        with pytest.raises(WarmerError, match=message):
            read_flo(path)
