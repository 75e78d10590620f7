"""From a video file to deep features, against a plain loop over its frames.

python -m benchmarks.faces [--device cuda]
"""

import argparse
import multiprocessing
import resource
import tempfile
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np
import skimage
import timm
import torch
from PIL import Image
from sklearn.pipeline import make_pipeline

from skaffect.vision import DeepFeatures, FaceCropper, read_video
from skaffect.vision._backbone import NAMES

from ._data import data_folder
from ._timing import verdict
from ._videos import write_video
from .networks import timed


class Plain:
    """Looks for faces from the same smallest size, and keeps the last box where it finds none."""

    def __init__(self, device):
        self.cascade = skimage.feature.Cascade(skimage.data.lbp_frontal_face_cascade_filename())
        network = timm.create_model(NAMES["mobilenet_v2"], pretrained=True, num_classes=0)
        self.network, self.device = network.eval().to(device), device
        self.prepare = timm.data.create_transform(
            280, interpolation="bicubic", crop_pct=1, crop_mode="squash"
        )

    @torch.no_grad()
    def embed(self, crop):
        return self.network(self.prepare(Image.fromarray(crop))[None].to(self.device)).cpu()

    def __call__(self, path):
        features, rows, columns = [], slice(None), slice(None)
        with av.open(str(path)) as container:
            for frame in container.decode(video=0):
                image = frame.to_ndarray(format="rgb24")
                side = min(image.shape[:2])
                found = self.cascade.detect_multi_scale(
                    image, 1.2, 1, (side // 8,) * 2, (side,) * 2
                )
                if face := max(found, key=lambda face: face["width"], default=None):
                    rows, columns = (slice(face[k], face[k] + face["width"]) for k in "rc")
                features.append(self.embed(image[rows, columns]))
        return torch.cat(features)


def looped(path, count, size):
    """Write `count` frames of a real clip, at another size."""
    cells = read_video(data_folder("face-video") / "sorry.mkv")["image"]
    images = [np.asarray(Image.fromarray(np.asarray(cell)).resize(size)) for cell in cells]
    return write_video(path, islice(cycle(images), count), preset="veryfast")


def speed(paths, device):
    """Both sides have their weights loaded, and have run once."""
    plain, model = Plain(device), make_pipeline(FaceCropper(), DeepFeatures(device=device))
    model.fit_transform(read_video(paths[0]))
    plain(paths[0])
    target = 2 if device == "cpu" else 5
    for path in paths:
        ours = timed(lambda: model.transform(read_video(path)))  # noqa: B023
        theirs, crops = timed(lambda: plain(path)), model[0].transform(read_video(path))  # noqa: B023
        each = f"{1000 * ours / len(crops):.0f} against {1000 * theirs / len(crops):.0f} ms a frame"
        verdict(
            f"{path.name}, {target}x", f"{theirs / ours:.1f}x ({each})", theirs >= target * ours
        )
        found = torch.tensor(model[1].transform(crops).to_numpy())[::4]
        expected = torch.cat([plain.embed(np.asarray(cell)) for cell in crops["image"][::4]])
        least = torch.cosine_similarity(found, expected).min()
        verdict("  the least cosine similarity, over 0.99", f"{least:.6f}", least > 0.99)


def peak_megabytes(path):
    """Return a process's peak memory, less that of the features that it was asked for."""
    features = make_pipeline(FaceCropper(), DeepFeatures(size=96, device="cpu")).fit_transform(
        read_video(path)
    )
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024 - features.size * 4 / 2**20


def memory(folder):
    paths = [looped(folder / f"{count}.mp4", count, (640, 480)) for count in (300, 3000)]
    with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
        short, long = pool.map(peak_megabytes, paths, chunksize=1)
    verdict(
        "memory, flat from 300 to 3,000 frames",
        f"{short:.0f} and {long:.0f} MB",
        long < 1.05 * short,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device
    with tempfile.TemporaryDirectory() as name:
        larger = looped(Path(name, "1440x1080.mp4"), 100 if device == "cpu" else 1000, (1440, 1080))
        speed([*sorted(data_folder("face-video").glob("*.*")), larger], device)
        memory(Path(name))
