"""Finding shots, and the time and memory that indexing a video takes."""

import shutil
import tempfile
from collections import Counter
from pathlib import Path

import av
import footage
import numpy as np
from common import peak_memory, print_table, race, run_tables

import warmer
from warmer.features.shots import find
from warmer.media.video.frames import frames


def starts(file):
    return [round(shot.start * footage.RATE) for shot in find(frames(file))]


def shots(data):
    """A join is found if a shot starts within it, or within a frame of it."""
    print("bikes.mp4:", starts(data / "video/bikes.mp4"), "of", footage.BIKES[:-1], "\n")
    photos, takes = sorted(data.glob("caltech/*/*.jpg")), footage.real_takes(data)
    made, found, false, minutes = Counter(), Counter(), 0, 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(12):
            film, joins = footage.film(photos, takes, 16, np.random.default_rng(seed))
            footage.write(file := Path(folder, "film.mp4"), film)
            left = starts(file)[1:]
            for kind, first, last in joins:
                made[kind] += 1
                if within := [start for start in left if first - 1 <= start <= last + 1]:
                    found[kind] += 1
                    left.remove(within[0])
            false, minutes = false + len(left), minutes + len(film) / footage.RATE / 60
    print_table(["Join", "Made", "Found"], [(kind, made[kind], found[kind]) for kind in made])
    print(f"{false} false starts in {minutes:.0f} minutes\n")


def repeated(clip, copy, times):
    """A longer film, from the same packets."""
    with av.open(str(clip)) as source, av.open(str(copy), "w") as output:
        streams = [output.add_stream_from_template(stream) for stream in source.streams]
        seconds = source.duration / av.time_base
        for turn in range(times):
            with av.open(str(clip)) as again:
                for packet in filter(lambda packet: packet.size, again.demux()):
                    shift = round(turn * seconds / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = streams[packet.stream.index]
                    output.mux(packet)


def decode(file, threads):
    with av.open(str(file)) as clip:
        clip.streams.video[0].codec_context.thread_type = threads
        for _ in clip.decode(video=0):
            pass


def _time(clips):
    rows = []
    for clip, times in clips:
        with tempfile.TemporaryDirectory() as folder:
            (source := Path(folder, "films")).mkdir()
            repeated(clip, file := source / clip.name, times)

            def index(source=source, into=Path(folder, "collection")):
                shutil.rmtree(into, ignore_errors=True)
                warmer.index(source, into=into)

            plain, threaded, indexing = race(
                lambda file=file: decode(file, "SLICE"),
                lambda file=file: decode(file, "AUTO"),
                index,
                repeats=5 if times == 1 else 2,
            )
        ratios = (f"{indexing / taken:.2f}" for taken in (plain, threaded))
        rows.append((f"{clip.name} × {times}", f"{plain:.2f}", f"{indexing:.2f}", *ratios))
    print_table(["Video", "Decoding, s", "Indexing, s", "Ratio", "To decoding on all cores"], rows)


def time(data):
    _time((clip, 1) for clip in sorted(data.glob("video/*.mp4")))


def time_long(data):
    _time([(data / "video/bikes.mp4", 12)])


def memory(data):
    """Of a process that takes one film apart, as indexing does."""
    rows = []
    for minutes in 1, 10:
        with tempfile.TemporaryDirectory() as folder:
            repeated(data / "video/bikes.mp4", file := Path(folder, "film.mp4"), 6 * minutes)
            code = (
                "from pathlib import Path; from warmer.collection.readers import Setting, video\n"
                f"for _ in video.read(Path({str(file)!r}), Setting(Path({folder!r}))): pass"
            )
            rows.append((minutes, peak_memory(code) // 2**20))
    print_table(["Minutes", "Peak memory, MiB"], rows)


if __name__ == "__main__":
    run_tables(__doc__, [shots, time, time_long, memory])
