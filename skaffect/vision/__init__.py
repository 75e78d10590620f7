"""Video frames, faces, and features and networks on them. They need the ``vision`` extra."""

from .._extras import import_extra

for _module in "skimage", "torch", "skorch":
    import_extra(_module, "vision")

from ._action_units import ActionUnitSelector
from ._cnn import CNNRegressor
from ._cropper import FaceCropper
from ._deep_features import DeepFeatures
from ._flow import OpticalFlowFeatures
from ._images import from_images
from ._video import read_video

__all__ = [
    "ActionUnitSelector",
    "CNNRegressor",
    "DeepFeatures",
    "FaceCropper",
    "OpticalFlowFeatures",
    "from_images",
    "read_video",
]
