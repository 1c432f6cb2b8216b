"""Seeded properties of every image reader: a file reads back whole, or is refused by name."""

import os
import sys
from functools import partial

import nibabel
import numpy as np
import PIL.Image
import pillow_heif
import pydicom
import pytest
import tifffile

from warmer import WarmerError
from warmer.media import large
from warmer.media.formats import read_image, write_image, written_suffix
from warmer.media.image import Image
from warmer.media.pictures import SUFFIXES, decode_picture, picture_size, read_picture


def ours(path, values):
    write_image(path, Image(values, "ZYX"[-values.ndim :]))


def tiff(**options):
    return partial(tifffile.imwrite, photometric="minisblack", **options)


def dicom(path, values, syntax=pydicom.uid.ExplicitVRLittleEndian):
    file = pydicom.Dataset()
    file.set_pixel_data(values, "MONOCHROME2", 8 * values.itemsize)
    file.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    file.file_meta.TransferSyntaxUID = syntax
    file.save_as(path, enforce_file_format=True)


def heic(path, values):
    pillow_heif.from_pillow(PIL.Image.fromarray(values)).save(path, quality=-1)


def jpeg(path, values):
    PIL.Image.fromarray(values).save(path, progressive=True, quality=100)


# By file name: the writer, the type of the samples and their number of axes.
KINDS = {
    "a.png": (ours, "u2", 2),
    "a.bmp": (ours, "u1", 2),
    "a.gif": (ours, "u1", 2),
    "a.pgm": (ours, "u2", 2),
    "a.webp": (ours, "u1", 2),
    "a.jpg": (jpeg, "u1", 2),
    "a.heic": (heic, "u1", 2),
    "a.npy": (ours, "f4", 3),
    "a.nii": (ours, "i2", 3),
    "a.nii.gz": (ours, "f4", 3),
    "a.dcm": (dicom, "u2", 3),
    "deflated.dcm": (partial(dicom, syntax=pydicom.uid.DeflatedExplicitVRLittleEndian), "u1", 2),
    "plain.tif": (tiff(metadata=None), "u2", 3),
    "zlib.tif": (tiff(compression="zlib"), "f4", 3),
    "jpeg.tif": (tiff(compression="jpeg", compressionargs={"level": 100}), "u1", 2),
    "tiled.tif": (tiff(tile=(16, 16), bigtiff=True), "u1", 2),
    "imagej.tif": (tiff(imagej=True, byteorder=">", metadata={"axes": "ZYX"}), "u2", 3),
    "unlisted.tif": (tiff(imagej=True, truncate=True, metadata={"axes": "ZYX"}), "u1", 3),
    "ome.tif": (tiff(ome=True, compression="lzw", metadata={"axes": "ZYX"}), "u2", 3),
}


@pytest.fixture(params=KINDS)
def written(request, tmp_path):
    """A file of random size and content, and its samples."""
    write, dtype, dimensions = KINDS[request.param]
    random = np.random.default_rng(list(request.param.encode()))
    shape = (random.integers(5, 9), *random.integers(17, 50, 2))[-dimensions:]
    values = random.integers(0, 256 if dtype == "u1" else 30000, shape).astype(dtype)
    write(tmp_path / request.param, values)
    return tmp_path / request.param, values


def test_a_file_reads_back_under_any_name(written):
    path, values = written
    assert path.name.endswith(tuple(SUFFIXES))
    lossy = "jp" in path.name or path.suffix == ".heic"
    picture = decode_picture(path.read_bytes())
    for name in "a b#c%20é.TIF", os.fsdecode(b"\xff\xfe.jpg"), "-x@1*", "b.nii.gz":
        path = path.rename(path.with_name(name))
        image = read_image(path)
        grey = image.values[..., 0] if "S" in image.axes else image.values
        np.testing.assert_allclose(grey, values, atol=2 * lossy, rtol=0)
        np.testing.assert_array_equal(read_picture(path), picture)
        assert picture_size(path) == picture.shape[1::-1]
        copy = path.with_name(path.name + "-copy" + written_suffix(path))
        write_image(copy, image)
        assert read_image(copy).values.dtype == values.dtype


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_file_cut_anywhere_is_refused_or_has_lost_nothing(written):
    path, _ = written
    data, values, picture = path.read_bytes(), read_image(path).values, read_picture(path)
    lengths = [0, 3, 140, *np.random.default_rng(0).integers(0, len(data), 12), len(data) - 30]
    refusals = []
    for length in lengths:
        path.write_bytes(data[:length])
        for read, whole in (lambda path: read_image(path).values, values), (read_picture, picture):
            try:
                np.testing.assert_array_equal(read(path), whole)
            except WarmerError as error:
                refusals.append(str(error))
    assert len(refusals) > len(lengths)
    assert all(refusal.startswith(f"Cannot read {path}: ") for refusal in refusals)
    assert "is empty" in refusals[0]


@pytest.mark.parametrize("pages", [1, 5])
@pytest.mark.parametrize("pieces", [{"tile": (16, 16)}, {"rowsperstrip": 16}])
def test_a_tiff_with_a_short_piece_in_its_middle_is_refused(tmp_path, pages, pieces):
    values = np.random.default_rng(0).integers(1, 256, (pages, 48, 48), "u1")
    tifffile.imwrite(path := tmp_path / "a.tif", values, compression="lzw", **pieces)
    with tifffile.TiffFile(path, mode="r+b") as file:
        tags = file.pages[pages // 2].tags
        counts = tags.get("TileByteCounts") or tags["StripByteCounts"]
        counts.overwrite([counts.value[0], 100, *counts.value[2:]])
    with pytest.raises(WarmerError, match="lacks some of its samples"):
        read_image(path)
    stored = large.open_stored(path)
    with pytest.raises(WarmerError, match="lacks some of its samples"):
        stored.read([[slice(0, length)] for length in stored.shape])
    assert tifffile.imread(path).shape == values.shape  # The caller's own reading is left alone.


def test_a_tiff_without_its_palette_or_some_of_its_planes_is_refused(tmp_path):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, np.ones((9, 9), "u1"), colormap=np.ones((3, 256), "u2"))
    with tifffile.TiffFile(path, mode="r+b") as file:  # A longer value moves to the end.
        file.pages[0].tags["ColorMap"].overwrite([1] * 800)
    path.write_bytes(path.read_bytes()[:-900])
    with pytest.raises(WarmerError, match="ends before its ColorMap"):
        read_image(path)
    tifffile.imwrite(path, np.ones((5, 9, 9), "u1"), ome=True, metadata={"axes": "ZYX"})
    tifffile.tiffcomment(path, tifffile.tiffcomment(path).replace('SizeZ="5"', 'SizeZ="7"'))
    with pytest.raises(WarmerError, match="planes that it declares are missing"):
        read_image(path)


def test_a_damaged_volume_is_refused(tmp_path):
    values = np.random.default_rng(0).integers(0, 255, (30, 30, 30), "u1")
    nibabel.Nifti1Image(values, np.eye(4)).to_filename(path := tmp_path / "a.nii.gz")
    data = bytearray(path.read_bytes())
    data[-100] ^= 1
    path.write_bytes(data)
    with pytest.raises(WarmerError, match="CRC"):
        read_image(path)
    (series := tmp_path / "series").mkdir()
    for name in "123":
        dicom(series / name, values[0])
    data = (series / "3").read_bytes()
    (series / "3").write_bytes(data[: data.index(b"\x28\x00\x02\x00")])
    with pytest.raises(WarmerError, match="3 ends before its pixels"):
        read_image(series)


def test_damage_to_a_cameras_record_spoils_no_picture(tmp_path):
    PIL.Image.new("L", (8, 5), 7).save(tmp_path / "a.png", exif=b"Exif\0\0nonsense")
    assert read_image(tmp_path / "a.png").values.tolist() == [[7] * 8] * 5


def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "a.png")
    with pytest.raises(WarmerError, match="not a regular file"):
        read_picture(tmp_path / "a.png")


def test_heic_names_its_extra(tmp_path, monkeypatch):
    heic(tmp_path / "a.heic", np.zeros((16, 16), "u1"))
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(WarmerError, match=r"a\.heic.*\[heic\]"):
        read_picture(tmp_path / "a.heic")
