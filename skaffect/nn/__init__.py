"""Neural networks that behave like any other scikit-learn estimator. They need the ``nn`` extra."""

from .._extras import import_extra

import_extra("torch", "nn")
import_extra("skorch", "nn")

from ._architectures.cnn_lstm import CNNLSTMClassifier, CNNLSTMRegressor
from ._architectures.encoder import EncoderClassifier, EncoderRegressor
from ._architectures.fcn import FCNClassifier, FCNRegressor
from ._architectures.inception_time import InceptionTimeClassifier, InceptionTimeRegressor
from ._architectures.mcdcnn import MCDCNNClassifier, MCDCNNRegressor
from ._architectures.mlp import MLPClassifier, MLPRegressor
from ._architectures.mlp_lstm import MLPLSTMClassifier, MLPLSTMRegressor
from ._architectures.own import BranchClassifier, BranchRegressor
from ._architectures.resnet import ResNetClassifier, ResNetRegressor
from ._architectures.stresnet import StresNetClassifier, StresNetRegressor
from ._architectures.time_cnn import TimeCNNClassifier, TimeCNNRegressor
from ._autoencoder import AutoencoderClassifier, StackedAutoencoder
from ._deep_belief import DeepBeliefClassifier
from ._self_supervised.encoder import SelfSupervisedEncoder
from ._self_supervised.transfer import TransferClassifier, TransferRegressor
from ._sequence_lstm import SequenceLSTMClassifier, SequenceLSTMRegressor

__all__ = [
    "AutoencoderClassifier",
    "BranchClassifier",
    "BranchRegressor",
    "CNNLSTMClassifier",
    "CNNLSTMRegressor",
    "DeepBeliefClassifier",
    "EncoderClassifier",
    "EncoderRegressor",
    "FCNClassifier",
    "FCNRegressor",
    "InceptionTimeClassifier",
    "InceptionTimeRegressor",
    "MCDCNNClassifier",
    "MCDCNNRegressor",
    "MLPClassifier",
    "MLPLSTMClassifier",
    "MLPLSTMRegressor",
    "MLPRegressor",
    "ResNetClassifier",
    "ResNetRegressor",
    "SelfSupervisedEncoder",
    "SequenceLSTMClassifier",
    "SequenceLSTMRegressor",
    "StackedAutoencoder",
    "StresNetClassifier",
    "StresNetRegressor",
    "TimeCNNClassifier",
    "TimeCNNRegressor",
    "TransferClassifier",
    "TransferRegressor",
]
