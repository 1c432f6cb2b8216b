import pytest

from warmer import WarmerError
from warmer.media.output import check_outputs, save_array, whole_file


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")

    def write():
        with whole_file(path) as draft:
            draft.write_text("half")
            raise OSError(28, "No space left on device")

    with pytest.raises(WarmerError, match="No space left"):
        write()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_an_input_is_never_an_output_under_any_name(tmp_path):
    (tmp_path / "a").touch()
    (tmp_path / "link").symlink_to(tmp_path / "a")
    with pytest.raises(WarmerError, match="is an input"):
        check_outputs([tmp_path / "link"], inputs=[tmp_path / "a"], force=True)
    with pytest.raises(WarmerError, match="both be written"):
        check_outputs([tmp_path / "b", tmp_path / "b"], inputs=[], force=True)


def test_an_array_that_does_not_fit_the_disk_is_an_error(tmp_path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            save_array(tmp_path / "a.npy", [0.0] * 200)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
