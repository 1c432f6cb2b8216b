import os
import shutil
import subprocess
from importlib.util import find_spec

import av
import numpy as np
import pytest
from films import pan, scene, tone, write
from scipy import ndimage, signal
from scipy.io import wavfile

import warmer
from warmer.collection.readers import Setting, video
from warmer.features import motion
from warmer.media.video import clips
from warmer.media.video.sound import sounds

THREE = pan(1, 25) + pan(2, 25, (2, 0)) + pan(3, 25, (0, 0))


def pieces(file, kind, speech=None):
    return [p for p in video.read(file, Setting(file.parent, speech)) if p.kind == kind]


def starts(file):
    return [piece.details.span[0] for piece in pieces(file, "shot")]


def texts(file, speech=None):
    return {p.path[0]: p.fault or p.details.text for p in pieces(file, "text", speech)}


def assert_keyframes_are_found_again(file):
    for piece in pieces(file, "image"):
        again = video.picture(file, piece.details, Setting(file.parent), 512)
        np.testing.assert_array_equal(again, piece.pixels)


def test_the_shots_of_real_clips(data):
    found = np.multiply(starts(data / "video/bikes.mp4"), 25)
    np.testing.assert_allclose(found, [0, 30, 76, 137, 187, 242], atol=0.01)
    assert starts(data / "video/bigbuckbunny.mp4") == [0]


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.mkv", "libx264"),
        ("a.mts", "libx264"),
        ("a.flv", "flv"),
        ("a.avi", "mpeg4"),
        ("b.avi", "libx264"),
        ("a.mpg", "mpeg2video"),
        ("a.wmv", "wmv2"),
        ("http:%d #é.webm", "libvpx"),
    ],
)
def test_every_container_gives_the_same_shots(tmp_path, name, codec):
    file = write(tmp_path / name, THREE, codec=codec)
    np.testing.assert_allclose(starts(file), [0, 1, 2], atol=0.01)
    assert not pieces(file, "audio")
    assert_keyframes_are_found_again(file)


def test_flashes_exposure_and_fast_movement_are_not_cuts(tmp_path):
    frames = pan(1, 30) + pan(1, 90, (5, 19))[2:]
    frames[10] = frames[10] + 255
    frames[50:52] = [frame * 2 + 60 for frame in frames[50:52]]
    frames[80:] = [frame * 0.6 for frame in frames[80:]]
    file = write(tmp_path / "a.mp4", frames)
    assert starts(file) == [0]
    assert max(piece.pixels.mean() for piece in pieces(file, "image")) < 130


def test_fades_and_dissolves_part_shots_once(tmp_path):
    a, b, c = pan(1, 50), pan(2, 75, (0, 0)), pan(3, 60)
    ramp = np.linspace(0, 1, 15)[:, None, None, None]
    frames = [*(a[:15] * ramp), *a[15:35], *(a[35:] * ramp[::-1]), *(b[:15] * ramp), *b[15:60]]
    frames += [*(b[60:] * ramp[::-1] + c[:15] * ramp), *c[15:45], *(c[45:] * ramp[::-1])]
    np.testing.assert_allclose(starts(write(tmp_path / "a.mp4", frames)), [0, 2, 4.7], atol=0.2)


def test_plain_colours_slides_and_cartoons_are_cut_too(tmp_path):
    colours = [(200, 0, 0), (0, 100, 0), (0, 0, 0), (90, 90, 90), (255, 255, 255), (0, 0, 200)]
    frames = [np.full((48, 64, 3), colour) for colour in colours for _ in range(25)]
    assert starts(write(tmp_path / "colours.mp4", frames)) == [0, 1, 2, 3, 4, 5]
    slides = write(tmp_path / "slides.mp4", list(map(scene, range(4))), times=[0, 5, 6, 20])
    assert starts(slides) == [0, 5, 6, 20]
    on_threes = np.repeat(pan(1, 15, (3, 9)) + pan(2, 10), 3, axis=0)
    assert starts(write(tmp_path / "cartoon.mp4", on_threes)) == [0, 1.8]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.mts"])
def test_times_count_from_the_start_at_any_frame_rate(tmp_path, name):
    times = 7 + np.cumsum([0, *[0.02] * 25, *[0.1] * 25, *[0.04] * 24])
    sound = np.concatenate([tone(440, 0.4), np.zeros(44_000), tone(2000, 0.8)])
    file = write(tmp_path / name, THREE, times=times, sound=sound)
    np.testing.assert_allclose(starts(file), [0, 0.5, 3], atol=0.07)
    assert {"shot1", "shot3"} <= {piece.path[0] for piece in pieces(file, "audio")}
    assert_keyframes_are_found_again(file)
    assert clips.browser_type(file) is None


@pytest.mark.parametrize(("name", "codec"), [("a.mts", "libx264"), ("a.mpg", "mpeg2video")])
def test_recordings_joined_end_to_end_go_on_in_time(tmp_path, name, codec):
    file = tmp_path / name
    parts = [write(file, pan(n, 50) + pan(n + 9, 50), codec=codec).read_bytes() for n in range(3)]
    file.write_bytes(b"".join(parts))
    np.testing.assert_allclose(starts(file), [0, 2, 4, 6, 8, 10], atol=0.1)
    assert_keyframes_are_found_again(file)


def test_a_long_take_is_divided(tmp_path):
    file = write(tmp_path / "a.mp4", pan(1, 130), times=np.arange(130))
    assert starts(file) == [0, 60, 120]
    assert len(pieces(file, "image")) <= 12


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_phone_clip_is_turned_upright(tmp_path, turns):
    upright = pan(1, 10, (0, 2))
    file = write(
        tmp_path / "turned.mp4",
        [np.rot90(frame, -turns) for frame in upright],
        prepare=lambda _, stream: stream.set_display_rotation(90 * turns),
    )
    [frame] = pieces(file, "image")
    assert frame.details.size == (128, 96)
    assert np.abs(frame.pixels - upright[round(25 * float(frame.details.key))]).mean() < 4
    [turned], [plain] = pieces(file, "shot"), pieces(write(tmp_path / "a.mp4", upright), "shot")
    np.testing.assert_allclose(turned.vectors["motion"], plain.vectors["motion"], atol=0.1)


def test_a_file_that_is_cut_short_gives_what_it_has(tmp_path):
    for name, options in (("a.mkv", {}), ("a.mp4", {"movflags": "faststart"}), ("a.mts", {})):
        file = write(tmp_path / name, THREE[:50] + pan(3, 50), options=options)
        file.write_bytes(file.read_bytes()[: file.stat().st_size * 4 // 10])
        np.testing.assert_allclose(starts(file)[:2], [0, 1], atol=0.05)
        assert pieces(file, "shot")[-1].details.span[1] < 3


def test_damage_anywhere_gives_shots_or_a_message(tmp_path):
    rng = np.random.default_rng(0)
    for suffix in ("mp4", "mkv", "mts"):
        file = write(tmp_path / f"a.{suffix}", THREE[15:35], sound=tone(440, 0.8))
        whole = np.frombuffer(file.read_bytes(), np.uint8)
        for _ in range(int(os.environ.get("FUZZ", 8))):
            damaged = whole.copy()
            damaged[rng.integers(-1500, 1500, 20)] = rng.integers(0, 256, 20)
            file.write_bytes(damaged.tobytes())
            try:
                spans = np.array([piece.details.span for piece in pieces(file, "shot")])
            except warmer.WarmerError as error:
                spans = str(error)
            assert file.name in spans if isinstance(spans, str) else (np.diff(spans) >= 0).all()


def test_a_title_in_an_old_encoding_does_no_harm(tmp_path):
    def entitle(output, stream):
        output.metadata["title"] = stream.metadata["title"] = "Ete a Orleans"

    path = write(tmp_path / "a.avi", pan(0, 5), codec="mpeg4", prepare=entitle)
    path.write_bytes(path.read_bytes().replace(b"Ete a Orleans", "Été à Orléans".encode("cp1252")))
    assert len(pieces(path, "shot")) == 1


def test_a_playlist_is_not_followed(tmp_path):
    write(tmp_path / "real.mts", THREE)
    playlists = (
        "ffconcat version 1.0\nfile real.mts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nreal.mts\n#EXT-X-ENDLIST\n",
        "",
    )
    for playlist in playlists:
        (file := tmp_path / "list.mp4").write_text(playlist)
        with pytest.raises(warmer.WarmerError, match=r"list\.mp4: it is damaged, or not a video"):
            starts(file)


def test_subtitles_go_to_their_shots(tmp_path):
    (folder := tmp_path / "in").mkdir()
    file = write(folder / "a.mp4", THREE)
    srt = "1\r\n00:00:00,100 --> 00:00:01,100\r\n<i>Café</i>\r\n2\r\n0:0:1,5 --> 0:0:2,6\r\n"
    srt += "{\\an8}42\r\n"
    (folder / "a.fr.srt").write_bytes(srt.encode("cp1252"))
    vtt = "WEBVTT\n\nNOTE no\n\nid\n00:02.700 --> 00:03.000 line:0\n<v Al>R&amp;D\n\nNOTE no\n"
    (folder / "a.vtt").write_bytes(vtt.encode("utf-16"))
    (folder / "a.de.srt").write_text("nothing of the kind")
    (folder / "a.2.srt").write_text(srt.replace("42", "another film's"))
    (tmp_path / "private.srt").write_text(srt.replace("42", "private"))
    (folder / "a.en.srt").symlink_to(tmp_path / "private.srt")
    assert texts(file) == {
        "a.de.srt": "it holds no subtitles. Save them as SubRip or WebVTT",
        "shot1": "Café",
        "shot2": "42",
        "shot3": "42\nR&D",
    }


def test_a_text_track_within_the_file_is_read(tmp_path):
    (tmp_path / "cues.srt").write_text("1\n00:00:01,200 --> 00:00:01,800\nÜber <b>alles</b>\n")
    with av.open(str(tmp_path / "cues.srt")) as cues:

        def add_track(output, _):
            track = output.add_stream_from_template(cues.streams[0], opaque=True)
            packets = [packet for packet in cues.demux() if packet.size]
            for packet in packets:
                packet.stream = track
            return packets

        file = write(tmp_path / "a.mkv", THREE, prepare=add_track)
    assert texts(file) == {"shot2": "Über alles"}


def test_blocks_are_followed_to_a_fraction_of_a_pixel():
    picture = ndimage.zoom(scene(1, (96, 96)), (0.5, 0.5, 1), order=1).transpose(2, 0, 1)
    for dx, dy in np.random.default_rng(0).uniform(-4, 4, (10, 2)):
        moved = ndimage.shift(picture, (0, dy, dx), mode="grid-wrap").clip(0, 255)
        sketches = [np.array(p, np.uint8, order="C") for p in (picture, moved)]
        found = motion.match(*sketches)
        np.testing.assert_allclose(48 * np.median(found.flow, (0, 1)), (dx, dy), atol=0.15)
        assert found.distance < motion.match(sketches[0], sketches[0][:, ::-1].copy()).distance / 2


def test_shots_are_found_by_motion_by_sound_and_by_words(tmp_path, cli):
    (folder := tmp_path / "films").mkdir()
    steps, pitches = [(0, 2), (2, 0), (0, 0), (0, -2)], [300, 900, 2000, 5000]
    for name, order in (("a", [0, 1, 2, 3]), ("b", [2, 0, 3, 1])):
        frames = [f for n in order for f in pan(n + ord(name) * 9, 25, steps[n])]
        sound = np.concatenate([tone(pitches[3 - n if name == "b" else n], 1) for n in order])
        write(folder / f"{name}.mp4", frames, sound=sound)
    warmer.index(folder, features=["lbp"])
    (folder / "b.srt").write_text("1\n00:00:02,100 --> 00:00:02,900\nThe ferry is late\n")
    collection = warmer.index(folder)
    for feature, expected in (("motion", "b.mp4#shot2"), ("audio", "b.mp4#shot3")):
        search = warmer.Search(collection, like="a.mp4#shot1", kind="shot", features=[feature])
        assert search.next(1)[0].id == expected
    [hit] = warmer.Search(collection, text="ferry").next(1)
    assert (hit.id, hit.part, hit.part.span) == ("b.mp4", "b.mp4#shot3", (2, 3))
    cli("search", collection.path, "--text", "ferry", "--kind", "shot", "-n", 1, "--export", "out")
    with av.open(str(tmp_path / "out/unmarked/b.mp4#shot3.webm")) as clip:
        assert len(list(clip.decode(video=0))) == 25


def test_a_clip_holds_just_its_range(tmp_path):
    sound = np.concatenate([tone(300, 1), tone(1000, 1), tone(3000, 1)])
    file = write(tmp_path / "a.mts", THREE, times=5 + np.arange(75) / 25, sound=sound)
    (clip := tmp_path / "clip.webm").write_bytes(
        clips.clip(file, *pieces(file, "shot")[1].details.span)
    )
    with av.open(str(clip)) as opened:
        frames = [frame.to_ndarray(format="rgb24") for frame in opened.decode(video=0)]
    assert np.abs(np.subtract(frames, THREE[25:50])).mean(axis=(1, 2, 3)).max() < 6
    heard = np.concatenate([part.samples for part in sounds(clip, 16_000)])
    assert np.abs(np.fft.rfft(heard, 16_000)).argmax() == 1000
    assert clips.browser_type(clip) == "video/webm"
    assert clips.browser_type(write(tmp_path / "a.mp4", THREE, sound=sound)) == "video/mp4"
    assert clips.browser_type(write(tmp_path / "b.mp4", THREE, codec="mpeg4")) is None
    with pytest.raises(warmer.WarmerError, match=r"ends at 3\.0"):
        clips.clip(file, 9, 10)


@pytest.mark.skipif(
    not (shutil.which("espeak-ng") and find_spec("transformers")),
    reason="needs espeak-ng and the extra 'deep'",
)
def test_speech_goes_to_its_shots_and_music_says_nothing(tmp_path):
    track = np.zeros((3, 4 * 16_000))
    lines = {0: "The bridge has a crack in it.", 2: "A yellow submarine is waiting."}
    for shot, line in lines.items():
        subprocess.run(
            ["espeak-ng", "-v", "en-us", "-s", "140", "-w", tmp_path / "a.wav", line], check=True
        )
        rate, samples = wavfile.read(tmp_path / "a.wav")
        said = signal.resample_poly(samples / 2**15, 16_000, rate)
        track[shot, 8000 : 8000 + len(said)] = said
    frames, model = pan(1, 100) + pan(2, 100) + pan(3, 100), "openai/whisper-tiny"
    found = texts(write(tmp_path / "a.mp4", frames, sound=track.ravel()), model)
    assert list(found) == ["shot1", "shot3"]
    assert "bridge" in found["shot1"]
    assert "yellow submarine" in found["shot3"]
    notes = 220 * 2 ** (np.random.default_rng(0).integers(0, 12, 9) / 12)
    tune = np.concatenate([tone(note, 1 / 3) * np.geomspace(1, 0.1, 5333) for note in notes])
    assert texts(write(tmp_path / "b.mp4", THREE, sound=tune), model) == {}
    assert texts(write(tmp_path / "c.mp4", THREE, sound=0 * tune), model) == {}
