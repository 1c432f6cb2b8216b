from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
import tifffile
from PIL import ImageOps

from warmer import WarmerError
from warmer.media.formats import read_image, write_image
from warmer.media.image import Image
from warmer.media.pictures import as_picture, read_picture


def random_image(dtype, colour=False, alpha=False):
    values = np.random.default_rng(0).random((9, 13, 4))
    values = (
        values.astype(dtype) if dtype[0] == "f" else (values * np.iinfo(dtype).max).astype(dtype)
    )
    grey_or_colour = (values[..., :3], "YXS") if colour else (values[..., 0], "YX")
    return Image(*grey_or_colour, values[..., 3] if alpha else None, dpi=(254.0, 127.0))


@pytest.mark.parametrize(
    ("suffix", "dtype", "colour", "alpha"),
    [
        *(
            (s, d, c, a)
            for s in (".png", ".tif")
            for d in ("u1", "u2")
            for c in (0, 1)
            for a in (0, 1)
        ),
        *((".tif", dtype, colour, 0) for dtype in ("i2", "f2", "f4", "f8") for colour in (0, 1)),
        *(
            (suffix, dtype, suffix == ".ppm", 0)
            for suffix in (".pgm", ".ppm")
            for dtype in ("u1", "u2")
        ),
        (".BMP", "u1", 0, 0),
        (".bmp", "u1", 1, 0),
        (".webp", "u1", 1, 1),
        (".npy", "f8", 1, 0),
    ],
)
def test_round_trip(tmp_path, suffix, dtype, colour, alpha):
    image = random_image(dtype, colour, alpha)
    write_image(tmp_path / f"a{suffix}", image)
    back = read_image((tmp_path / f"a{suffix}").rename(tmp_path / "misnamed.jpg"))
    np.testing.assert_array_equal(back.values, image.values, strict=True)
    np.testing.assert_array_equal(back.alpha, image.alpha)
    assert back.axes == image.axes
    if suffix in (".png", ".tif", ".bmp"):
        assert back.dpi == pytest.approx(image.dpi, rel=1e-3)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_once(tmp_path, suffix, orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    path = tmp_path / f"a{suffix}"
    PIL.Image.fromarray(random_image("u1", colour=True).values).save(
        path, exif=exif, dpi=(100, 200)
    )
    with PIL.Image.open(path) as file:
        expected = np.asarray(ImageOps.exif_transpose(file))
    image = read_image(path)
    np.testing.assert_array_equal(image.values, expected)
    write_image(tmp_path / "b.png", image)
    back = read_image(tmp_path / "b.png")
    np.testing.assert_array_equal(back.values, expected)
    assert back.dpi == pytest.approx((200, 100) if orientation > 4 else (100, 200), rel=1e-3)


def test_pgm_values_are_not_rescaled(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P2\n# twelve bits\n2 2\n4095\n0 7\n100 4095\n")
    image = read_image(tmp_path / "a.pgm")
    assert image.values.tolist() == [[0, 7], [100, 4095]]
    write_image(tmp_path / "b.pgm", image.with_values(image.values + 10.4))
    assert read_image(tmp_path / "b.pgm").values.tolist() == [[10, 17], [110, 4095]]


@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True, "resolution": (4, 4), "metadata": {"spacing": 0.75, "unit": "um"}},
        {
            "ome": True,
            "metadata": {
                "PhysicalSizeX": 0.25,
                "PhysicalSizeY": 0.25,
                "PhysicalSizeZ": 750,
                "PhysicalSizeZUnit": "nm",
                "Channel": {"Name": ["DAPI", "<GFP> & µ"]},
            },
        },
    ],
)
@pytest.mark.parametrize("as_float", [False, True])
def test_microscope_stacks_keep_axes_and_spacing(tmp_path, options, as_float):
    stack = np.arange(5 * 2 * 6 * 7, dtype="u2").reshape(5, 2, 6, 7)
    metadata = options["metadata"] | {"axes": "ZCYX"}
    if "ome" in options:  # tifffile leaves escaping to its caller.
        metadata["Channel"] = {"Name": ["DAPI", "&lt;GFP&gt; &amp; µ"]}
    tifffile.imwrite(tmp_path / "a.tif", stack, **options | {"metadata": metadata})
    image = read_image(tmp_path / "a.tif")
    write_image(tmp_path / "b.tif", image.as_float(np.float32) if as_float else image)
    back = read_image(tmp_path / "b.tif")
    np.testing.assert_array_equal(back.values, stack)
    assert back.axes == "ZCYX"
    assert back.spacing == pytest.approx({"Z": 0.75, "Y": 0.25, "X": 0.25})
    assert back.native["tiff"]["metadata"] == image.native["tiff"]["metadata"]


def test_pages_written_one_by_one_are_a_stack_and_unlike_ones_are_refused(tmp_path):
    for name, shapes in {"like.tif": [(6, 7)] * 5, "unlike.tif": [(6, 7), (8, 8)]}.items():
        for shape in shapes:
            tifffile.imwrite(tmp_path / name, np.ones(shape, "u1"), append=True)
    assert read_image(tmp_path / "like.tif").values.shape == (5, 6, 7)
    with pytest.raises(WarmerError, match="2 separate images"):
        read_image(tmp_path / "unlike.tif")
    assert read_picture(tmp_path / "unlike.tif").shape == (6, 7)


def test_white_is_zero_keeps_its_values_and_its_look(tmp_path):
    values = random_image("u1").values
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="miniswhite")
    for name in "b.tif", "b.png":
        write_image(tmp_path / name, read_image(tmp_path / "a.tif"))
        np.testing.assert_array_equal(read_picture(tmp_path / name), 255 - values)
    np.testing.assert_array_equal(read_image(tmp_path / "b.tif").values, values)


@pytest.mark.parametrize(
    ("name", "image", "message"),
    [
        ("a.jpg", random_image("u2"), "uint16 values"),
        ("a.png", random_image("f4"), "float32 values"),
        ("a.jpg", random_image("u1", alpha=True), "transparency"),
        ("a.pgm", random_image("u1", colour=True), "colour"),
        ("a.png", replace(random_image("u1", colour=True), axes="ZYX"), "axes ZYX"),
        ("a.doc", random_image("u1"), "no image format"),
    ],
)
def test_a_format_that_would_lose_something_is_refused(tmp_path, name, image, message):
    with pytest.raises(WarmerError, match=message):
        write_image(tmp_path / name, image)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp", ".webp", ".ppm", ".npy"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.6])
def test_a_file_cut_short_is_named(tmp_path, suffix, kept):
    path = tmp_path / f"a{suffix}"
    write_image(path, Image(np.random.default_rng(0).integers(0, 255, (64, 64, 3), "u1"), "YXS"))
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(WarmerError, match=f"Cannot read .*a{suffix}"):
        read_image(path)


def test_a_picture_looks_the_same_however_it_is_stored():
    picture = random_image("u1").values
    for stored in picture.astype("u2") * 257, picture / 255, picture.astype(float):
        np.testing.assert_array_equal(as_picture(stored), picture)
    dim = as_picture(picture.astype("u2") + 30000)
    assert (dim.min(), dim.max()) == (0, 255)
    assert as_picture(np.zeros((40, 10, 4), "u1"), longest=20).tolist() == [[[255] * 3] * 5] * 20


def test_public_sample_files(data, tmp_path):
    pictures = {path.stem: read_picture(path, longest=128) for path in (data / "formats").iterdir()}
    assert all(picture.std() > 15 for picture in pictures.values())
    alike = [("Landscape_1", "Landscape_6"), ("16bit.cropped", "16bit.MM.cropped")]
    alike += [
        ("shapes_zstd", f"shapes_lzw{kind}") for kind in ("", "_12bps", "_palette", "_planar")
    ]
    for first, second in alike:
        assert np.abs(pictures[first] - pictures[second].astype(int)).mean() < 6
    for path in (data / "formats").glob("*.tif"):
        image = read_image(path)
        write_image(tmp_path / path.name, image)
        back = read_image(tmp_path / path.name)
        np.testing.assert_array_equal(back.values, image.values, strict=True)
        assert (back.axes, back.maximum, back.spacing) == (image.axes, image.maximum, image.spacing)


def test_ome_keeps_the_time_of_each_plane(tmp_path):
    metadata = {"axes": "TCYX", "Plane": {"DeltaT": [0.0, 0.1, 2.0, 2.1, 5.0, 5.1]}}
    tifffile.imwrite(tmp_path / "a.ome.tif", np.ones((3, 2, 6, 7), "u2"), metadata=metadata)
    write_image(tmp_path / "b.tif", read_image(tmp_path / "a.ome.tif"))
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        planes = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]["Plane"]
    assert {(p["TheT"], p["TheC"]): p["DeltaT"] for p in planes}[1, 1] == 2.1
