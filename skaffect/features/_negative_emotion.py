"""The features of Lee and Yoo (2020), doi:10.3390/s20020573, Table 1."""

from dataclasses import field

from .._steps.definition import estimator
from .._steps.features import Group
from .._steps.sources import Source
from ..base import FeatureStep, StepTags
from ._eda import EDAFeatures
from ._hrv import HRVFeatures
from ._statistical import StatisticalFeatures

_HEART = ["mean_nn", "sdnn", "rmssd", "nn50", "pnn50", "lf_hf", "total_power", "hf_nu", "lf_nu"]
_SKIN = ["phasic_zero_crossings", "phasic_std", "tonic_mean", "tonic_std", "tonic_range"]


@estimator
class NegativeEmotionFeatures(FeatureStep):
    """The 16 features with which Lee and Yoo (2020) recognise negative emotion in 5 min windows.

    Nine are of the heart (``mean_nn sdnn rmssd nn50 pnn50 lf_hf total_power hf_nu lf_nu``), two of
    temperature (``mean std``) and five of EDA (``phasic_zero_crossings phasic_std tonic_mean
    tonic_std tonic_range``), each as its own step defines it. The paper's tonic "amplitude" is
    taken for the range. Where X has no ECG, a PPG stands in.

    Parameters
    ----------
    columns : str or list of str, optional
        Names or kinds of the columns to read; by default all ECG, beats, EDA and temperature.

    Examples
    --------
    >>> from skaffect.datasets import make_affect_study
    >>> from skaffect.features import NegativeEmotionFeatures
    >>> X = make_affect_study(1, duration=300, random_state=0).data
    >>> NegativeEmotionFeatures().fit_transform(X).shape
    (4, 16)
    """

    min_coverage: float = field(init=False)
    rate: None = field(init=False)

    step_tags = StepTags()
    _kinds = ("ecg", "ppg", "beats", "eda", "temp")
    _wanted = "an ECG, PPG, beats, EDA or temperature column"
    _attaches_parts = _wants_one_heart = _is_whole_system = True

    def _groups(self, source: Source) -> list[Group]:
        if source.kind == "temp":
            return StatisticalFeatures(["mean", "std"])._chosen_groups(source)
        step = EDAFeatures(_SKIN) if source.kind == "eda" else HRVFeatures(_HEART)
        return step._chosen_groups(source)
