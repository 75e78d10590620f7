"""The report's words and tables."""

import platform
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from .._version import __version__
from ._html import Html, table, tag
from ._results import rows_of
from ._text import metric_title

ALPHA = 0.05
_FEWEST_SUBJECTS = 6  # with fewer, Wilcoxon's two-sided p cannot fall under ALPHA
_LIBRARIES = "scikit-learn", "numpy", "scipy", "pandas", "numba", "matplotlib"
_STATUSES = "leak", "warning", "not checked", "ok"


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def _number(value: float, sign: str = "") -> str:
    if pd.isna(value):
        return "n/a"
    return f"{value:{sign}.3f}" if value == 0 or 5e-4 <= abs(value) < 1e4 else f"{value:{sign}.1e}"


def _p_value(value: float) -> str:
    return "<\N{NO-BREAK SPACE}0.001" if value < 0.001 else _number(value)


def _estimate(value: float, low: float, high: float) -> Html:
    interval = "" if pd.isna(low) else f" [{_number(low)},\N{NO-BREAK SPACE}{_number(high)}]"
    return tag("span", _number(value), tag("span", interval, style="muted"))


def _findings(rows: pd.DataFrame) -> Iterator[Html]:
    """Yield each finding once, with all the models that it concerns."""
    for (status, check, detail), own in rows.groupby(["status", "check", "detail"], sort=False):
        models = ", ".join(map(str, own["model"].dropna()))
        heading = f"{status.capitalize() if status != 'ok' else 'Passed'}: {check}"
        whose = f" ({models})" if models else ""
        yield tag(
            "p", tag("strong", heading), f"{whose}. {detail}", style=f"finding {status.split()[0]}"
        )


def audit_section(evaluation: Any) -> Iterator[Html]:
    yield tag("h2", "Audit")
    by_status = {status: rows_of(evaluation.audit, status=status) for status in _STATUSES}
    leaks, warned, unchecked, passed = map(len, by_status.values())
    if evaluation.audit.empty:
        yield tag(
            "p",
            tag("strong", "The audit was not run."),
            " Leaks would go unseen.",
            style="finding warning",
        )
        return
    if leaks:
        verdict = "The audit found a leak: do not take these scores for those of new data."
    elif warned:
        verdict = "The audit found no leak, but read its warnings before the scores."
    else:
        verdict = "The audit found no leak, and has no warning."
    tally = f" Passed: {passed}; leaks: {leaks}; warnings: {warned}; not checked: {unchecked}."
    yield tag("p", tag("strong", verdict), tally)
    for status in _STATUSES[:2]:
        yield from _findings(by_status[status])
    for status, label in ("not checked", "Not checked"), ("ok", "Passed"):
        if len(rows := by_status[status]):
            yield tag("details", tag("summary", f"{label} ({len(rows)})"), *_findings(rows))


def score_table(evaluation: Any, metric: str, target: Any) -> Html:
    rows = [
        (
            "muted" if row.model in evaluation.baselines else "",
            [
                f"{row.model} (baseline)" if row.model in evaluation.baselines else row.model,
                _estimate(row.pooled, row.pooled_low, row.pooled_high),
                _estimate(row.subject_mean, row.subject_low, row.subject_high),
                row.n_subjects,
            ],
        )
        for row in rows_of(evaluation.scores, metric=metric, target=target).itertuples()
    ]
    return table(["Model", "Pooled", "Mean of subjects", "Subjects"], rows)


def subject_table(evaluation: Any, target: Any) -> Html:
    own = rows_of(evaluation.subject_scores, metric=evaluation.metric, target=target)
    scores = own.pivot(index="subject", columns="model", values="score")[evaluation.models]
    sizes = own.groupby("subject")["n"].first()
    rows = (("", [name, sizes[name], *map(_number, values)]) for name, values in scores.iterrows())
    return table(["Subject", "Rows", *evaluation.models], rows)


def comparison_table(tests: pd.DataFrame) -> Html:
    rows = (
        (
            "strong" if row.p_holm < ALPHA else "",
            [
                tag("span", tag("bdi", row.model_a), " \N{MINUS SIGN} ", tag("bdi", row.model_b)),
                _number(row.difference, "+"),
                *map(_p_value, (row.p_value, row.p_holm)),
                row.n_subjects,
            ],
        )
        for row in tests.itertuples()
    )
    return table(["Pair", "Difference", "p", "Holm's p", "Subjects"], rows)


def comparison_notes(evaluation: Any, n_subjects: int) -> Iterator[Html]:
    text = (
        f"{metric_title(evaluation.metric)}: the mean difference over subjects, and Wilcoxon's "
        f"two-sided signed-rank test. Bold rows have Holm's p under {ALPHA}, adjusted within "
        "each table."
    )
    text += " Targets are averaged." * ("target" in evaluation.scores)
    if n_subjects < _FEWEST_SUBJECTS:
        text += f" With {counted(n_subjects, 'subject')}, no difference can be significant."
    yield tag("p", text, style="note")
    for row in rows_of(evaluation.friedman, metric=evaluation.metric).dropna().itertuples():
        p_value = _p_value(row.p_value)
        yield tag(
            "p",
            f"Friedman's test of all models, over {counted(row.n_subjects, 'subject')}: ",
            f"χ² = {row.statistic:.2f}, p {p_value if '<' in p_value else '= ' + p_value}.",
        )


def protocol_section(evaluation: Any) -> Iterator[Html]:
    sizes = np.array([[len(side) for side in split] for split in evaluation.splits])
    train, test = (" to ".join(f"{n:,}" for n in sorted({s.min(), s.max()})) for s in sizes.T)
    facts = {
        "Task": evaluation.task,
        "Splits": f"{evaluation.protocol}, {counted(len(sizes), 'fold')}",
        "Rows in a fold": f"{train} to train on, {test} to test",
    }
    if evaluation.classes is not None:
        rows = rows_of(evaluation.predictions, model=evaluation.models[0])
        counts = rows.drop_duplicates("position")["y_true"].value_counts()
        facts["Classes (rows)"] = ", ".join(
            f"{c} ({counts.get(c, 0):,})" for c in evaluation.classes
        )
    versions = {"skaffect": __version__, "Python": platform.python_version()}
    versions |= {name: version(name) for name in _LIBRARIES}
    facts["Report written with"] = ", ".join(map(" ".join, versions.items()))
    yield tag("h2", "Protocol and versions")
    yield tag(
        "dl",
        *(
            tag(kind, text)
            for fact in facts.items()
            for kind, text in zip(("dt", "dd"), fact, strict=True)
        ),
    )
