"""Writing videos, for tests and benchmarks."""

from fractions import Fraction

import av


def write_video(
    path, images, codec="libx264", milliseconds=None, rotation=0, muxing=None, **options
):
    """Write RGB `images` at 25 a second, or at the given times, and return `path`."""
    with av.open(str(path), "w", options=muxing) as container:
        stream = container.add_stream(codec, 25, options)
        if milliseconds is not None:
            stream.codec_context.time_base = stream.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for number, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            if not number:
                stream.codec_context.width, stream.codec_context.height = frame.width, frame.height
            frame.pts = number if milliseconds is None else milliseconds[number]
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
