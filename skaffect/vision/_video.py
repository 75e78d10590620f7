"""Video files, whose packets are listed once and whose frames are decoded on demand."""

import os
import threading
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .._extras import import_extra
from .._frame.signal import check_rate
from ._images import Source, frame_of

MOST_PIXELS = 8192 * 8192
_SLACK_FRAMES = 2.5  # by which a whole file may end before the time that it states
_NOT_VIDEO = "tty", "bin", "hls", "concat"  # FFmpeg draws text files, and follows playlists


def _av() -> Any:
    """Import the decoder when a video is read, since images in memory do not need it."""
    return import_extra("av", "vision")


@contextmanager
def _named_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except _av().FFmpegError as error:
        raise ValueError(
            f"Expected a video in {str(path)!r}, but it is cut short, damaged or of another "
            f"format: {error.strerror}."
        ) from error


def _open(path: Path) -> tuple[Any, Any]:
    container = _av().open(str(path), options={"protocol_whitelist": "file"})
    stream: Any = container.streams.best("video")
    if (
        stream is None
        or container.format.name in _NOT_VIDEO
        or not stream.codec_context
        or stream.disposition & _av().stream.Disposition.attached_pic
    ):
        container.close()
        raise ValueError(f"Expected a video in {str(path)!r}, but it has no video stream.")
    return container, stream


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


class Video(Source):
    """Knows each frame's time stamp, and the key frames from which decoding can begin."""

    stamps: Array
    keys: Array

    def __init__(self, path: Path) -> None:
        self.path, self.identity, self.version = path, str(path), _version(path)
        with _named_errors(path):
            container, stream = _open(path)
            with container:
                codec = stream.codec_context
                if codec.width * codec.height > MOST_PIXELS:
                    raise self.error(
                        f"at most {MOST_PIXELS:,} pixels, got {codec.width} x {codec.height}"
                    )
                self._list_packets(container, stream)
                pixel_shape = stream.sample_aspect_ratio or 1
            with closing(_Decoder(self)) as decoder:
                first, skipped = decoder.decoded(0), decoder.number
        # A stream that was cut between key frames begins with packets that give no picture.
        self.stamps, self.times = self.stamps[skipped:], self.times[skipped:]
        self.times = (self.times - min(self.times[0], 0)).round(6) + 0.0
        self.keys = np.unique((self.keys - skipped).clip(0))
        self.turns = round(first.rotation / 90) % 4
        self.unturned = round(first.width * pixel_shape), first.height
        self.width, self.height = self.unturned[::-1] if self.turns % 2 else self.unturned

    def error(self, cause: str) -> ValueError:
        return ValueError(f"In the video {str(self.path)!r}, expected {cause}.")

    def _list_packets(self, container: Any, stream: Any) -> None:
        stamps, keys, end, n_packets = [], [], 0.0, 0
        for packet in container.demux():
            stamp = packet.dts if packet.pts is None else packet.pts
            if packet.size and stamp is not None:
                end = max(end, float((stamp + (packet.duration or 0)) * packet.time_base))
            if packet.stream is not stream or not packet.size:
                continue
            n_packets += 1
            if packet.is_corrupt:
                raise self.error(
                    f"whole frames, but it is cut short or damaged at frame {n_packets}"
                )
            if stamp is None:
                raise self.error("time stamps, got a bare stream. Put it in MP4, with its rate")
            if not packet.is_discard:
                stamps.append(stamp)
                keys += [stamp] * packet.is_keyframe
        if not stamps:
            raise self.error("frames, got none. It may be cut short")
        self.stamps = np.unique(stamps)
        # AVI stamps its packets in their own order, which may not be that of the frames.
        is_avi = container.format.name == "avi"
        self.has_order = not (is_avi and stream.codec_context.has_b_frames)
        can_jump = self.has_order and container.format.name != "mpeg"  # whose stamps then shift
        self.keys = np.unique(np.searchsorted(self.stamps, [self.stamps[0], *keys * can_jump]))
        seconds = self.stamps * float(stream.time_base)
        self.times = seconds - (
            seconds[0] if is_avi else (container.start_time or 0) / _av().time_base
        )
        self._check_whole(container, stream, end)

    def _check_whole(self, container: Any, stream: Any, end: float) -> None:
        stated = (container.duration or 0) / _av().time_base
        if container.format.name == "avi":  # FFmpeg shortens its duration to fit its size
            stated = float(stream.frames * stream.time_base)
        elif "mp4" in container.format.name and stream.frames:
            stated = float(((stream.start_time or 0) + (stream.duration or 0)) * stream.time_base)
        step = np.ptp(self.times) / max(len(self.times) - 1, 1) or 1 / float(
            stream.guessed_rate or 1
        )
        if end < stated - _SLACK_FRAMES * step:
            raise self.error(
                f"the {stated:.2f} s that it states, but it is cut short at {end:.2f} s"
            )
        if container.format.name == "gif":  # which states no duration
            with self.path.open("rb") as file:
                file.seek(-2, 2)
                if file.read() != b"\0;":
                    raise self.error("the end of a GIF, but it is cut short")

    def frames(self, numbers: Iterable[int]) -> Iterator[Array]:
        with closing(_Decoder(self)) as decoder:
            yield from map(decoder.pixels, numbers)

    def frame(self, number: int) -> Array:
        lock, kept = _by_process[os.getpid()]
        with lock:
            if self not in kept:
                while kept:
                    kept.popitem()[1].close()
                kept[self] = _Decoder(self)
            try:
                return kept[self].pixels(number)
            except BaseException:  # it may be half closed, or not know where it is
                kept.pop(self).close()
                raise


class _Decoder:
    """Goes forward through a video, and jumps where a key frame makes that shorter."""

    def __init__(self, video: Video) -> None:
        self.video = video
        if _version(video.path) != video.version:
            raise video.error("the file that read_video saw, but it has changed. Read it again")
        self._rewind()

    def _rewind(self) -> None:
        self.converter = _av().video.reformatter.VideoReformatter()
        self.container, self.stream = _open(self.video.path)
        self.stream.codec_context.thread_type = "AUTO"
        self.coming, self.number, self.current = self.container.decode(self.stream), -1, None

    def close(self) -> None:
        # What owns threads is freed now: left to the garbage collector, it may be freed in a forked
        # process, which would wait for those threads for ever.
        self.container.close()
        vars(self).update(stream=None, coming=None, converter=None)

    def _advance(self) -> None:
        self.current = frame = next(self.coming, None)
        if frame is None:
            self.number = len(self.video.stamps)
        elif frame.pts is not None and self.video.has_order:
            self.number = int(np.searchsorted(self.video.stamps, frame.pts))
        else:
            self.number += 1

    def decoded(self, wanted: int) -> Any:
        keys = self.video.keys
        key = keys[np.searchsorted(keys, wanted, "right") - 1]
        if wanted < self.number or key > self.number + 1:
            if key:
                self.container.seek(int(self.video.stamps[key]), stream=self.stream)
                self.coming = self.container.decode(self.stream)
                self._advance()
            if not key or self.number > wanted:  # some formats jump too far
                self.close()
                self._rewind()
        while self.number < wanted:
            self._advance()
        if self.current is None or self.current.is_corrupt:
            raise self.video.error(
                f"a frame at {self.video.times[wanted]:.2f} s, but it is cut short or damaged"
            )
        return self.current

    def pixels(self, wanted: int) -> Array:
        with _named_errors(self.video.path):
            frame = self.converter.reformat(self.decoded(wanted), *self.video.unturned, "rgb24")
        if self.number > wanted + 1:  # the next frame may stand in for a lost one
            raise self.video.error(
                f"a frame at {self.video.times[wanted]:.2f} s, but it is damaged"
            )
        return np.rot90(frame.to_ndarray(), self.video.turns)


# The last decoder is kept, so that a loop over cells does not go back to a key frame for each. A
# forked process must neither use nor close its parent's, whose threads it lacks.
_by_process: dict[int, Any] = defaultdict(lambda: (threading.Lock(), {}))


def read_video(
    path: str | PathLike[str],
    rate: float | None = None,
    subject: Hashable = None,
    recording: Hashable = None,
) -> pd.DataFrame:
    """Return one row for each frame of a video, whose pixels are decoded when they are needed.

    The file must stay where it is. Join several with ``pd.concat``.

    Parameters
    ----------
    path : str or path
    rate : float, optional
        Keep the frames nearest to this many a second; by default all. None is repeated.
    subject : label, optional
    recording : label, optional
        By default the file's name, without its extension.

    Returns
    -------
    DataFrame
        The column ``image``, upright, indexed by ``(subject, recording, start)``. ``start`` is the
        frame's own time stamp, in seconds from the file's beginning.
    """
    rate = None if rate is None else check_rate(rate)
    video = Video(Path(path).absolute())
    numbers = np.arange(len(video.times))
    if rate is not None:
        slots = np.floor((video.times - video.times[0]) * rate + 0.5)
        order = np.lexsort((np.abs((video.times - video.times[0]) * rate - slots), slots))
        numbers = order[np.unique(slots[order], return_index=True)[1]]
        if (
            len(numbers) > 1
            and slots[-1] / rate > np.ptp(video.times) + np.diff(video.times)[-1] / 2
        ):
            numbers = numbers[:-1]  # the video ends before that time
    return frame_of(video, numbers, subject, Path(path).stem if recording is None else recording)
