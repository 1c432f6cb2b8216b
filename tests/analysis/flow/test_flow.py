import copy

import numpy as np
import PIL.Image
import pytest
import tifffile
from scipy import ndimage

import warmer
from warmer import WarmerError
from warmer.media.flo import read_flo

both = pytest.mark.parametrize("model", ["edges", "fluid"])


def texture(*shape, seed=0):
    white = np.random.default_rng(seed).normal(size=shape)
    return 128 + sum(60 * size * ndimage.gaussian_filter(white, size) for size in (1, 3, 8))


def shifted(dx, dy, shape=(48, 64)):
    scene, (height, width) = texture(shape[0] + 40, shape[1] + 40), shape
    return scene[20:-20, 20:-20].copy(), scene[20 - dy :, 20 - dx :][:height, :width].copy()


def error(flow, truth):
    return np.nanmean(np.linalg.norm(flow - truth, axis=-1))


@both
def test_a_large_shift_is_found_as_dx_dy(model):
    flow = warmer.flow(*shifted(13, -7, (72, 96)), model=model)
    assert (flow.shape, flow.dtype, flow.model) == ((72, 96, 2), np.float32, model)
    assert error(flow, (13, -7)) < 0.05


@both
def test_a_jump_of_a_third_of_the_frame_is_found(model):
    scene = texture(90, 130)
    assert error(warmer.flow(scene[:72, 30:126], scene[15:87, :96], model=model), (30, -15)) < 0.2


def test_units_exposure_and_colour_do_not_matter():
    first, second = shifted(2, 1)
    pairs = [
        (1e-30 * first + 1e-24, 1e-30 * second + 1e-24),
        (first.astype(np.int16), (100 * second).astype(np.int32)),
        (np.dstack([first] * 3), second),
        [np.dstack([frame, 0 * frame + 65535]) for frame in (first, second)],
        [np.dstack([frame, -frame, 0 * frame]) for frame in (first, second)],
    ]
    for pair in pairs:
        assert error(warmer.flow(*pair), (2, 1)) < 0.06
    assert error(warmer.flow(*pairs[-1], model="fluid"), (2, 1)) < 0.06


@both
def test_gaps_are_bridged(model):
    first, second = shifted(3, -2)
    first[10:25, 10:30] = second[30:40, 40:] = np.nan
    second[np.random.default_rng(0).random(second.shape) < 0.1] = np.nan
    flow = warmer.flow(first, second, model=model)
    assert np.isfinite(flow).all()
    assert error(flow, (3, -2)) < 0.1


@both
def test_half_of_the_pixels_may_be_missing_at_random(model):
    frames = np.array(shifted(3, -2))
    frames[np.random.default_rng(0).random(frames.shape) < 0.5] = np.nan
    assert error(warmer.flow(*frames, model=model), (3, -2)) < 0.3


@both
@pytest.mark.parametrize("grain", [0, 1])
def test_noise_is_no_feature_unless_both_frames_share_it(model, grain):
    noise = np.random.default_rng(0).normal(size=(2, 64, 64))
    first, second = ndimage.gaussian_filter(noise, (0, grain, grain))
    assert not warmer.flow(first, second, model=model).any()
    y, x = np.indices(first.shape) - 31.5
    turn = 0.15 * np.array([x, -y])
    first = ndimage.map_coordinates(second, np.indices(first.shape) + turn, mode="reflect")
    assert error(warmer.flow(first, second, model=model), np.dstack(turn[::-1])) < 0.5


@both
def test_identical_or_featureless_frames_do_not_move(model):
    image, flat = texture(20, 30), np.ones((20, 30))
    holed = np.where(image > 150, np.nan, 3.3)
    for pair in (image, image), (flat, 2 * flat), (image, flat), (holed, image):
        assert not warmer.flow(*pair, model=model).any()


@both
@pytest.mark.parametrize("shape", [(2, 2), (2, 40), (31, 3)])
def test_slivers_give_a_finite_flow(model, shape):
    assert np.isfinite(warmer.flow(texture(*shape), texture(*shape, seed=1), model=model)).all()


def test_a_motion_edge_stays_sharp_across_tiles_on_any_number_of_threads(monkeypatch):
    first, second = shifted(-1, 0, (40, 340))
    first[10:30, 150:190] = second[12:32, 154:194] = texture(20, 40, seed=1) + 60
    truth = np.full((40, 340, 2), (-1, 0))
    truth[10:30, 150:190] = 4, 2
    flows = []
    for threads in "12":
        monkeypatch.setenv("WARMER_THREADS", threads)
        flows.append(warmer.flow(first, second))
    np.testing.assert_array_equal(*flows)
    assert np.mean(np.linalg.norm(flows[0] - truth, axis=-1)[:, 140:200] > 1) < 0.03


@pytest.mark.parametrize("turning", [True, False])
def test_the_data_tell_a_vortex_from_a_source(turning):
    grid, second, random = np.indices((64, 80)), texture(64, 80), np.random.default_rng(0)
    y, x = (grid[0] - 32) / 12, (grid[1] - 40) / 12
    truth = 3 * np.exp(-(x**2 + y**2) / 2) * np.array([y, -x] if turning else [x, y])
    first = ndimage.map_coordinates(second, grid + truth[::-1], mode="reflect")
    frames = [frame + random.normal(0, 2, frame.shape) for frame in (first, second)]
    blind = warmer.flow(*frames, model="fluid")
    wrong = warmer.flow(*frames, model="fluid", lame_ratio=-1.99 if turning else 100)
    assert blind.lame_ratio > 100 if turning else blind.lame_ratio < -1.98
    assert wrong.lame_ratio == (-1.99 if turning else 100)
    assert error(blind, np.dstack(truth)) < min(0.04, 0.7 * error(wrong, np.dstack(truth)))
    rates = blind.vorticity[32, 40], blind.divergence[32, 40]
    assert rates == pytest.approx((0.5, 0) if turning else (0, 0.5), abs=0.04)


def test_a_strong_vortex_is_not_taken_for_squeezing(data):
    second = tifffile.imread(data / "fluid-pairs" / "White_Oval_1.tif").astype(float)
    grid, random = np.indices(second.shape), np.random.default_rng(0)
    y, x = (grid[0] - 120) / 20, (grid[1] - 170) / 20
    truth = 11 * np.exp(0.5 - (x**2 + y**2) / 2) * np.array([y, -x])
    first = ndimage.map_coordinates(second, grid + truth[::-1], mode="reflect")
    frames = (frame + random.normal(0, 2, frame.shape) for frame in (first, second))
    flow = warmer.flow(*frames, model="fluid")
    assert flow.lame_ratio > 1000
    assert error(flow, np.dstack(truth)) < 0.04


def test_a_middlebury_pair(data):
    folder = data / "middlebury" / "RubberWhale"
    frames = (PIL.Image.open(folder / f"frame{number}.png").convert("L") for number in (10, 11))
    assert error(warmer.flow(*frames), read_flo(folder / "flow10.flo")) < 0.078


def test_a_flow_is_an_array_that_warps():
    first, second = shifted(3, 0)
    flow = warmer.flow(first, second, model="fluid", lame_ratio=5)
    assert type(flow[..., 0]) is type(2 * flow) is np.ndarray
    assert isinstance(flow.max(), np.float32)
    assert copy.deepcopy(flow).lame_ratio == flow.copy().lame_ratio == 5
    second[20, 33] = np.nan
    warped = flow.warp(second + 1e9) - 1e9
    assert np.isnan(warped[:, -3:]).all()
    assert np.argwhere(np.isnan(warped[:, :-3])).tolist() == [[20, 30]]
    assert np.nanmax(abs(warped - first)) < 1
    with pytest.raises(WarmerError, match="frames' size"):
        flow.warp(second.T)


@pytest.mark.parametrize(
    ("second", "options", "message"),
    [
        (np.eye(8, 9), {}, "first is 8 × 8 pixels and the second 9 × 8"),
        (np.ones(8), {}, "one picture"),
        (np.ones((8, 8, 8)), {}, "one picture"),
        (np.full((8, 8), np.nan), {}, "only missing"),
        (np.full((8, 8), np.inf), {}, "infinite"),
        (np.eye(8), {"model": "gas"}, "edges, fluid"),
        (np.eye(8), {"lame_ratio": 1}, "describes a fluid"),
        (np.eye(8), {"model": "fluid", "lame_ratio": -2}, "above -2"),
    ],
)
def test_refusals(second, options, message):
    with pytest.raises(WarmerError, match=message):
        warmer.flow(np.eye(8), second, **options)
