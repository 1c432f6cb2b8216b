"""Reads a video's frames, sound and subtitles with PyAV. Times are seconds from its start.

A container and its decoders must stay in one thread, so each function here opens its own.
"""

from warmer.errors import import_extra

import_extra("av", "video")
