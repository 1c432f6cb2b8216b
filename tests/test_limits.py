"""Small files that declare huge contents are refused in a process with little memory and time."""

import gzip
import json
import struct
import subprocess
import sys
import zipfile
import zlib
from io import BytesIO

import nibabel
import numpy as np
import openpyxl
import PIL.Image
import pillow_heif
import pydicom
import pytest
import tifffile

from warmer import WarmerError, limits
from warmer.media import tables
from warmer.media.pictures import read_picture

SMALL = np.zeros((16, 16), np.uint8)
READ_ALL = """
import json, resource, sys
from pathlib import Path
import nibabel, pillow_heif, pydicom, python_calamine, tifffile
from warmer import WarmerError
from warmer.media import formats, pictures, tables

room = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + 2**28
resource.setrlimit(resource.RLIMIT_AS, (room, room))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
said = {}
for path in Path(sys.argv[1]).iterdir():
    is_table = path.suffix in tables.SUFFIXES
    for read in [tables.read_table] if is_table else [formats.read_image, pictures.read_picture]:
        try:
            read(path)
        except WarmerError as error:
            said.setdefault(path.name, []).append(str(error))
print(json.dumps(said))
"""


def saved(write, *arguments, **options):
    write(file := BytesIO(), *arguments, **options)
    return file.getvalue()


def picture(format, size, at, layout):
    """A small picture, whose header declares another ``size`` at an offset or after a marker."""
    data = bytearray(saved(PIL.Image.fromarray(SMALL).save, format))
    struct.pack_into(layout, data, at if isinstance(at, int) else data.index(at) + len(at), *size)
    if format == "PNG":
        struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    return data


def tiff(tags, **options):
    file = BytesIO(saved(tifffile.imwrite, SMALL, **options))
    with tifffile.TiffFile(file) as opened:
        for name, value in tags.items():
            opened.pages[0].tags[name].overwrite(value)
    return file.getvalue()


def ome(planes):
    xml = tifffile.tiffcomment(BytesIO(saved(tifffile.imwrite, SMALL, ome=True)))
    return tiff({"ImageDescription": xml.replace('SizeT="1"', f'SizeT="{planes}"')}, ome=True)


def nifti(*shape):
    data = bytearray(nibabel.Nifti1Image(SMALL[..., None], np.eye(4)).to_bytes())
    struct.pack_into("=3h", data, 42, *shape)
    return data


def dicom(**declared):
    file = pydicom.Dataset()
    file.set_pixel_data(SMALL, "MONOCHROME2", 8)
    file.SOPClassUID = pydicom.uid.CTImageStorage
    file.update(declared)
    return saved(file.save_as, enforce_file_format=True)


def heic(side):
    data = bytearray(saved(pillow_heif.from_bytes("L", (64, 64), bytes(4096)).save))
    struct.pack_into(">II", data, data.index(b"ispe") + 8, side, side)
    return data


def workbook(*cells):
    book = openpyxl.Workbook()
    for cell in cells:
        book.active[cell] = 1
    return saved(book.save)


def archive(**members):
    with zipfile.ZipFile(file := BytesIO(), "w") as packed:
        for name, text in members.items():
            packed.writestr(name, text)
    return file.getvalue()


def repeated_cells():
    content = (
        '<table:table table:name="a"><table:table-row table:number-rows-repeated="1000000">'
        '<table:table-cell table:number-columns-repeated="16000" office:value="1"/>'
        "</table:table-row></table:table>"
    )
    members = {"content.xml": content, "META-INF/manifest.xml": "<manifest:manifest/>"}
    return archive(mimetype="application/vnd.oasis.opendocument.spreadsheet", **members)


def swollen_archive():
    """Its list of contents gives each of two members 4 GB."""
    first, *entries = archive(a="", b="").split(b"PK\1\2")
    return b"PK\1\2".join([first, *(e[:20] + b"\0\0\0\xf0" + e[24:] for e in entries)])


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_huge_declarations_are_refused_under_a_cap_on_memory_and_time(tmp_path):
    huge, large, frame = (65000, 65000), (40000, 40000), b"\xff\xc0\0\x0b\x08"
    sides = dict.fromkeys(["ImageWidth", "ImageLength", "RowsPerStrip"], 10**6)
    array = saved(np.save, SMALL).replace(b"(16, 16), }     ", b"(99999, 99999)} ")
    files = {
        "huge.png": (picture("PNG", huge, 16, ">II"), "pixels, past the limit"),
        "huge.jpg": (picture("JPEG", huge, frame, ">HH"), "pixels, past the limit"),
        "huge.gif": (picture("GIF", huge, 6, "<HH"), "pixels, past the limit"),
        "huge.bmp": (picture("BMP", huge, 18, "<II"), "pixels, past the limit"),
        "huge.pgm": (b"P5 65000 65000 255 " + bytes(9), "pixels, past the limit"),
        "huge.tif": (tiff(sides, metadata=None), "pixels, past the limit"),
        "huge.heic": (heic(65000), "limit"),
        "huge.dcm": (dicom(Rows=65000, Columns=65000), "pixels, past the limit"),
        "tile.tif": (tiff({"TileWidth": 2**30}, tile=(16, 16)), "pixels, past the limit"),
        "deep.tif": (ome(10**10), "planes, past the limit"),
        "deep.nii.gz": (gzip.compress(nifti(30000, 30000, 30000)), "samples"),
        "deep.dcm": (dicom(NumberOfFrames=2 * 10**9), "too small"),
        # Within the limits, but more than the file could hold.
        "hollow.png": (picture("PNG", large, 16, ">II"), "cannot hold"),
        "hollow.jpg": (picture("JPEG", large, frame, ">HH"), "cannot hold"),
        "hollow.nii": (nifti(1500, 1500, 1500), "too small"),
        "hollow.npy": (array, "cut short"),
        "corners.xlsx": (workbook("A1", "XFD1048576"), "cells, past the limit"),
        "corner.xlsx": (workbook("XFD1048576"), "cells, past the limit"),
        "stray.xlsx": (workbook("CA1048576"), "nearly all empty"),
        "repeats.ods": (repeated_cells(), "cells, past the limit"),
        "swollen.xlsx": (swollen_archive(), "unpacked, past the limit"),
        "wide.csv": (b"1," * limits.COLUMNS + b"1\n", "columns, past the limit"),
        "ragged.csv": (b"1,2\n" * 9999 + b"1," * 9999, "nearly all empty"),
        "long.csv": (b"t,v\n", "bytes, past the limit"),
    }
    for name, (data, _) in files.items():
        (tmp_path / name).write_bytes(data)
    with (tmp_path / "long.csv").open("ab") as file:
        file.truncate(limits.TABLE_BYTES + 1)
    command = [sys.executable, "-c", READ_ALL, tmp_path]
    said = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    for name, (_, cause) in files.items():
        assert len(said[name]) == 2 - name.endswith(tuple(tables.SUFFIXES)), name
        assert all(name in message and cause in message for message in said[name]), said[name]


def test_rows_past_the_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 9)
    (tmp_path / "t.csv").write_text("1,2\n" * 10)
    with pytest.raises(WarmerError, match="10 rows, past the limit of 9"):
        tables.read_table(tmp_path / "t.csv")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.webp", "a.gif", "a.bmp"])
def test_pillows_own_limit_neither_applies_nor_is_changed(tmp_path, monkeypatch, name):
    PIL.Image.new("CMYK" if name in ("a.jpg", "a.tif") else "RGB", (60, 40), "red").save(
        tmp_path / name
    )
    monkeypatch.setattr(PIL.Image, "MAX_IMAGE_PIXELS", 10)
    assert read_picture(tmp_path / name, longest=30).shape == (20, 30, 3)
    assert PIL.Image.MAX_IMAGE_PIXELS == 10


def test_json_may_nest_up_to_the_limit():
    deepest = "[" * limits.NESTING + r'"\"[[{\\"' + "]" * limits.NESTING
    assert limits.parse_json(deepest.encode("utf-16")) == json.loads(deepest)
    for text in f"[{deepest}]", '{"a":' * 10**5:
        with pytest.raises(ValueError, match="nesting is past the limit"):
            limits.parse_json(text.encode())
