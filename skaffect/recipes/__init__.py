"""Functions that return ordinary Pipelines."""

from ._arousal_valence import arousal_valence_pipeline
from ._end_to_end import end_to_end_pipeline, end_to_end_preprocessing
from ._fear import fear_pipeline, fear_preprocessing
from ._negative_emotion import negative_emotion_pipeline
from ._self_supervised import self_supervised_pipeline, self_supervised_preprocessing
from ._stress import stress_pipeline

__all__ = [
    "arousal_valence_pipeline",
    "end_to_end_pipeline",
    "end_to_end_preprocessing",
    "fear_pipeline",
    "fear_preprocessing",
    "negative_emotion_pipeline",
    "self_supervised_pipeline",
    "self_supervised_preprocessing",
    "stress_pipeline",
]
