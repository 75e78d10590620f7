"""The parts of an evaluation that a picture shows."""

from typing import Any

import pandas as pd

from ._base import choose


def check_evaluation(evaluation: Any) -> None:
    if not hasattr(evaluation, "subject_scores"):
        raise TypeError(
            "Expected what skaffect.model_selection.evaluate returns, got a "
            f"{type(evaluation).__name__}."
        )


def targets_of(evaluation: Any) -> list[Any]:
    """Return the names of several targets, or None in a list if there is only one."""
    predictions = evaluation.predictions
    return predictions["target"].unique().tolist() if "target" in predictions else [None]


def rows_of(table: pd.DataFrame, **wanted: Any) -> pd.DataFrame:
    """Return the rows with these values, in those of the columns that the table has."""
    for column, value in wanted.items():
        if column in table:
            table = table[table[column] == value]
    return table


def scope_of(evaluation: Any, metric: Any, target: Any) -> dict[str, Any]:
    """Return the metric and target for `rows_of`; by default the first of each."""
    check_evaluation(evaluation)
    metrics = dict.fromkeys([evaluation.metric, *evaluation.greater_is_better])
    return {
        "metric": choose(metric, metrics, "metric"),
        "target": choose(target, targets_of(evaluation), "target"),
    }


def predictions_of(evaluation: Any, model: Any) -> pd.DataFrame:
    """Return one model's predictions; by default the first model's."""
    check_evaluation(evaluation)
    return rows_of(evaluation.predictions, model=choose(model, evaluation.models, "model"))


def fitted_of(evaluation: Any, model: Any) -> list[Any]:
    """Return one model as it was fitted in each fold."""
    check_evaluation(evaluation)
    if evaluation.estimators is None:
        raise ValueError(
            "Expected an evaluation that kept its models. Call evaluate with return_estimator=True."
        )
    return list(evaluation.estimators[choose(model, evaluation.models, "model")])
