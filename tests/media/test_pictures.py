import imagecodecs
import nibabel
import numpy as np
import PIL.Image
import pillow_heif
import pytest
import tifffile
from nibabel import orientations
from PIL import ImageOps, PngImagePlugin

from warmer import WarmerError
from warmer.media.formats import read_image
from warmer.media.pictures import as_picture, decode_picture, picture_size, read_picture

RAMP = np.add.outer(np.arange(100), np.arange(157))  # From 0 to 255.
COLOURS = np.dstack([RAMP, 255 - RAMP, RAMP[::-1]]).astype("u1")


@pytest.mark.parametrize("offset", [0, 300, 30000, 65000])
@pytest.mark.parametrize("spoiler", [None, 0, 65535])
@pytest.mark.parametrize("tiles", [1, 3])
def test_a_16_bit_picture_turns_neither_black_nor_white(offset, spoiler, tiles):
    ramp = np.tile(RAMP, (tiles, tiles))
    values = (ramp + offset).astype("u2")
    if spoiler is not None:  # A border, or a scale bar.
        values[:8] = spoiler
    shown, ramp = as_picture(values)[8:].ravel(), ramp[8:].ravel()
    assert np.corrcoef(shown, ramp)[0, 1] > 0.999
    assert shown.std() > 0.4 * ramp.std()


def test_a_few_points_on_nothing_are_seen():
    values = np.zeros((2000, 2000), "u2")
    values[1000, 1000] = 900
    np.testing.assert_array_equal(as_picture(values), 255 * (values > 0))


@pytest.mark.parametrize("gap", [-9999, np.nan, np.finfo("f4").min])
def test_gaps_take_no_part_in_the_range(tmp_path, gap):
    heights = np.where(RAMP % 7, RAMP + 1500, gap).astype("f4")
    tags = [("GDAL_NODATA", "s", 0, str(gap))]
    tifffile.imwrite(tmp_path / "a.tif", heights, extratags=tags)
    assert np.abs(read_picture(tmp_path / "a.tif") - np.where(RAMP % 7, RAMP, 0)).max() < 8


@pytest.mark.parametrize("options", [{"imagej": True}, {"ome": True, "compression": "zlib"}])
def test_a_stack_shows_its_middle_slice_with_channels_as_colours(tmp_path, options):
    stack = np.random.default_rng(0).integers(0, 256, (3, 5, 4, 6, 7), "u1")
    tifffile.imwrite(tmp_path / "a.tif", stack, metadata={"axes": "TZCYX"}, **options)
    assert read_image(tmp_path / "a.tif", preview=9).values.size == 3 * 6 * 7
    expected = np.moveaxis(stack[1, 2, :3], 0, -1)
    np.testing.assert_array_equal(read_picture(tmp_path / "a.tif"), expected)


def test_a_pyramid_shows_its_smallest_level_that_will_do(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif", ome=True) as file:
        file.write(np.full((64, 128), 10, "u1"), subifds=2, tile=(16, 16))
        for level in 1, 2:
            file.write(np.full((64 >> level, 128 >> level), level, "u1"), subfiletype=1)
    shown = [read_picture(tmp_path / "a.tif", longest=side)[0, 0] for side in (None, 65, 33, 32)]
    assert shown == [10, 10, 1, 2]


@pytest.mark.parametrize("codes", ["RAS", "LAS", "RPS", "LPS", "ARS", "PRS", "ALS", "PLS"])
def test_a_volume_shows_the_patients_front_above_and_right_on_the_left(tmp_path, codes):
    volume = np.random.default_rng(0).integers(0, 256, (4, 6, 3), "u1")
    turn = orientations.ornt_transform(*map(orientations.axcodes2ornt, ["RAS", codes]))
    nibabel.Nifti1Image(volume, np.eye(4)).as_reoriented(turn).to_filename(tmp_path / "a.nii")
    np.testing.assert_array_equal(read_picture(tmp_path / "a.nii"), volume[::-1, ::-1, 1].T)
    assert picture_size(tmp_path / "a.nii") == (4, 6)


@pytest.mark.parametrize("mode", ["CMYK", "LAB", "YCbCr"])
@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
def test_other_colour_spaces_become_rgb(tmp_path, mode, compression):
    PIL.Image.fromarray(COLOURS).convert(mode).save(tmp_path / "a.tif", compression=compression)
    assert np.abs(read_picture(tmp_path / "a.tif") - COLOURS.astype(int)).mean() < 3


def test_heic_is_turned_once_and_keeps_its_depth(tmp_path):
    exif = PIL.Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Maker"})
    path = tmp_path / "a.HEIC"
    pillow_heif.encode("RGB", (157, 100), COLOURS.tobytes(), path, exif=exif.tobytes(), quality=90)
    assert np.abs(read_picture(path) - np.rot90(COLOURS, -1).astype(int)).mean() < 3
    assert picture_size(path) == (100, 157)
    exif.load(read_image(path).exif)
    assert dict(exif) == {0x010F: "Maker"}
    pillow_heif.encode("RGB;16", (157, 100), (COLOURS.astype("u2") * 257).tobytes(), path)
    assert read_image(path).values.dtype == "u2"
    assert np.abs(read_picture(path) - COLOURS.astype(int)).mean() < 3


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_a_png_is_turned_by_a_record_behind_its_pixels(tmp_path, dtype):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    data = imagecodecs.png_encode(COLOURS.astype(dtype))
    with (tmp_path / "a.png").open("wb") as file:
        file.write(data[:-12])
        PngImagePlugin.putchunk(file, b"eXIf", exif.tobytes()[6:])
        file.write(data[-12:])
    np.testing.assert_array_equal(read_picture(tmp_path / "a.png"), np.rot90(COLOURS, -1))
    assert picture_size(tmp_path / "a.png") == (100, 157)


def test_bytes_that_are_no_picture_are_refused_without_a_file_name():
    with pytest.raises(WarmerError, match=r"^Cannot read the picture: it is not a PNG"):
        decode_picture(b"<html>")


def test_public_pictures_read_as_pillow_reads_them(data):
    beyond_pillow = {"shapes_lzw_12bps.tif", "shapes_zstd.tif"}  # See test_public_sample_files.
    paths = [path for path in (data / "formats").iterdir() if path.name not in beyond_pillow]
    assert len(paths) == 15
    for path in paths:
        image = read_image(path)
        with PIL.Image.open(path) as file:
            planes = []
            for number in range(getattr(file, "n_frames", 1)):
                file.seek(number)
                plane = ImageOps.exif_transpose(file)
                if plane.mode in ("P", "CMYK"):
                    colours = "RGB" if "S" in image.axes else "L"
                    plane = plane.convert(colours + "A" * plane.has_transparency_data)
                planes.append(np.asarray(plane).astype(image.values.dtype))
        np.testing.assert_array_equal(image.samples(), np.squeeze(planes), err_msg=path.name)
        assert picture_size(path) == plane.size


def test_public_volumes_read_as_nibabel_reads_them(data):
    paths = list((data / "volumes").iterdir())
    assert len(paths) == 4
    for path in paths:
        image, file = read_image(path), nibabel.load(path)
        np.testing.assert_allclose(image.measured().values.T, file.get_fdata(), rtol=1e-6)
        np.testing.assert_allclose(image.affine, file.affine)
        assert read_picture(path).std() > 20
