import json
import sys
from itertools import pairwise
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import pytest
import tifffile
import zarr
from samples import blobs, error, noisy

from warmer.media.formats import read_image

CLEAN = blobs((6, 28, 36)) + 100
NOISY = noisy(CLEAN, 12).round().astype("u2")
QUICK = ["--method", "diffusion"]


def write_series(folder, positions=range(6), uid="1.2.3", slopes=None):
    """Sagittal slices 2.5 mm apart, under names and numbers in no order."""
    Path(folder).mkdir(exist_ok=True)
    for count, z in enumerate(positions):
        file = pydicom.Dataset()
        file.set_pixel_data(NOISY[z], "MONOCHROME2", 16)
        file.SOPClassUID, file.SeriesInstanceUID = pydicom.uid.CTImageStorage, uid
        file.PatientID, file.InstanceNumber = "SECRET-ID", count // 6 * 10 + 7 * z % 6
        file.ImageOrientationPatient, file.PixelSpacing = [0, 1, 0, 0, 0, -1], [0.5, 0.8]
        file.ImagePositionPatient = [10 - 2.5 * z, 20, 30]
        file.RescaleSlope, file.RescaleIntercept = slopes[z] if slopes else 1, -1024
        file.save_as(f"{folder}/IM{uid[-1]}{count * 5 % 13}", enforce_file_format=True)


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_nifti_keeps_its_header_and_scaling(cli, kind):
    affine = np.array([[0, -0.5, 0, 9], [0.5, 0, 0, 8], [0, 0, 1.5, 7], [0, 0, 0, 1]])
    source = kind(np.stack([NOISY.T, NOISY.T + 500], axis=-1).astype("i2"), affine)
    source.header.set_slope_inter(0.25, -10)
    source.header.set_zooms((0.5, 0.5, 1.5, 2.2))
    source.to_filename("a.nii.gz")
    report = json.loads(cli("denoise", "a.nii.gz", "--json", "--std", "s.nii", *QUICK).stdout)
    assert (report["dimensions"], report["noise"]) == (3, pytest.approx(3, rel=0.1))
    before, after = nibabel.load("a.nii.gz"), nibabel.load("a-denoised.nii.gz")
    assert after.header == before.header
    assert (after.dataobj.slope, after.dataobj.inter) == (0.25, -10)
    assert error(after.get_fdata()[..., 0].T, 0.25 * CLEAN - 10) < 1.5
    assert 0.3 < nibabel.load("s.nii").get_fdata().mean() < 2


def test_a_dicom_series_becomes_nifti_in_the_patients_space(cli):
    write_series("scan.1")
    Path("scan.1/notes.txt").write_text("not an image")
    target = cli("denoise", "scan.1", *QUICK).stdout.strip()
    result = nibabel.load(target)
    assert error(result.get_fdata().T, CLEAN - 1024) < 6
    # Column 3, row 2 of the slice at x = 5 is (5, 22.4, 29) to DICOM, which runs left and back.
    np.testing.assert_allclose(result.affine @ [3, 2, 2, 1], [-5, -22.4, 29, 1], atol=1e-4)
    assert b"SECRET" not in result.to_bytes()
    cli("denoise", "scan.1", "-o", "a.tif", *QUICK)
    image = read_image(Path("a.tif"))
    np.testing.assert_array_equal(image.values, result.get_fdata().T)
    assert image.spacing == pytest.approx({"Z": 2500, "Y": 500, "X": 800})
    assert "NIfTI" in cli("denoise", "scan.1", "-o", "a.dcm", status=1).stderr


def test_dicom_times_and_scales_per_slice(cli):
    write_series("twice", [*range(6)] * 2, slopes=[1, 2, 3, 4, 5, 6])
    image = read_image(Path("twice"))
    assert image.axes == "TZYX"
    np.testing.assert_array_equal(image.values[1, 2], 3.0 * NOISY[2] - 1024)


def test_dicom_that_is_not_one_whole_series_is_refused(cli):
    write_series("gap", [0, 1, 2, 4, 5])
    assert "missing" in cli("denoise", "gap", status=1).stderr
    write_series("two")
    write_series("two", uid="1.2.4")
    assert "2 series" in cli("denoise", "two", status=1).stderr


@pytest.mark.parametrize("version", [2, 3])
def test_ome_zarr_keeps_its_description(cli, version):
    axes = [{"name": "c", "type": "channel"}]
    axes += [{"name": name, "type": "space", "unit": "nanometer"} for name in "zyx"]
    levels = [
        {"path": f"s{n}", "coordinateTransformations": [{"type": "scale", "scale": [1, 900, n, n]}]}
        for n in (300, 600)
    ]
    ome = {"multiscales": [{"axes": axes, "datasets": levels}], "omero": {"name": "mine"}}
    group = zarr.create_group(
        "a.zarr", zarr_format=version, attributes={"ome": ome} if version == 3 else ome
    )
    group.create_array("s300", data=np.stack([NOISY, 0 * NOISY]), chunks=(1, 2, 16, 16))
    cli("denoise", "a.zarr", "-o", "b.zarr", *QUICK)
    assert "--force" in cli("denoise", "a.zarr", "-o", "b.zarr", status=1).stderr
    cli("denoise", "a.zarr/", "-o", "b.zarr/", "--force", *QUICK)
    assert sorted(path.name for path in Path().iterdir()) == ["a.zarr", "b.zarr"]
    image = read_image(Path("b.zarr"))
    assert (image.axes, image.spacing) == ("CZYX", pytest.approx({"Z": 0.9, "Y": 0.3, "X": 0.3}))
    assert error(image.values[0], CLEAN) < 6
    assert not image.values[1].any()
    assert zarr.open("b.zarr")["s300"].chunks == (1, 2, 16, 16)
    for source, target in ("a.zarr", "a.zarr/new.zarr"), ("a.zarr/s300", "a.zarr"):
        assert "never changed" in cli("denoise", source, "-o", target, "--force", status=1).stderr


def test_spacing_survives_a_trip_through_every_format(cli):
    metadata = {"axes": "ZYX", "spacing": 3, "unit": "um"}
    tifffile.imwrite("0.tif", NOISY, imagej=True, resolution=(2, 4), metadata=metadata)
    names = ["0.tif", "1.zarr", "2.nii", "3.tif"]
    for source, target in pairwise(names):
        cli("denoise", source, "-o", target, "--noise", 0)
    image = read_image(Path("3.tif"))
    np.testing.assert_array_equal(image.values, NOISY, strict=True)
    assert image.spacing == pytest.approx({"Z": 3, "Y": 0.25, "X": 0.5})


def test_stores_and_series_in_a_folder_are_one_input_each(cli):
    Path("in").mkdir()
    write_series("in/scan")
    zarr.create_array("in/plain.zarr", data=NOISY, dimension_names=["time", "lat", "lon"])
    reports = json.loads(cli("denoise", "in", "-o", "out", "--json", *QUICK).stdout)
    made = {Path(report["output"]).name: report["dimensions"] for report in reports}
    assert made == {"plain.zarr": 2, "scan.nii.gz": 3}


def test_a_missing_extra_is_named(cli, monkeypatch):
    nibabel.Nifti1Image(NOISY, np.eye(4)).to_filename("a.nii")
    monkeypatch.setitem(sys.modules, "nibabel", None)
    assert "[volumes]" in cli("denoise", "a.nii", status=1).stderr


def test_public_volumes_are_written_as_they_were_read(cli, data):
    cli("denoise", data / "volumes", "-o", "out", "--noise", 0)
    for path in (data / "volumes").iterdir():
        before, after = nibabel.load(path), nibabel.load(Path("out", path.name))
        np.testing.assert_array_equal(after.get_fdata(), before.get_fdata())
        assert after.header.binaryblock == before.header.binaryblock
