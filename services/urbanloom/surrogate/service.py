"""The surrogate service's RPCs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from urbanloom.arrays import Ints
from urbanloom.city.policies import POLICY, join_areas, policies_in, split_areas
from urbanloom.errors import InputError
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.writers import write_table
from urbanloom.runtime.context import Context, Job
from urbanloom.schema.messages import given
from urbanloom.surrogate.forward import Estimates
from urbanloom.surrogate.model import Surrogate, read_model, write_model
from urbanloom.surrogate.ranking import Ranking
from urbanloom.surrogate.runs import read_runs
from urbanloom.surrogate.search import infer_policy
from urbanloom.v1 import surrogate_pb2 as pb

_GOALS = ("minimise", "maximise", "at_most", "at_least")
_NEAREST_COUNT = 5
_RECOMMENDED_COUNT = 10
_PROPOSED_COUNT = 10


def train(request: pb.SurrogateServiceTrainRequest, job: Job) -> pb.SurrogateServiceTrainResponse:
    # Only this job needs scikit-learn, which is slow to import.
    from urbanloom.surrogate import training

    runs = read_runs(job.input(request.runs), job.optional_input(request.space), request.kpis)
    trained = training.train(runs, progress=job.progress, **given(request, "folds", "seed"))
    comparison = trained.inverse_comparison

    return pb.SurrogateServiceTrainResponse(
        model=job.keep(write_model(trained.model, job.folder / "model")),
        scores=job.keep(write_table(trained.scores, job.folder / "scores")),
        held_out=job.keep(write_table(trained.held_out, job.folder / "held_out")),
        inverse_scores=job.keep(write_table(comparison.scores, job.folder / "inverse_scores")),
        tree=job.keep(write_table(comparison.tree, job.folder / "tree")),
        run_count=len(runs.kpis),
        strong_run_count=trained.strong_run_count,
        policy_count=len(runs.space),
        faint_policy_count=int(trained.model.policies["faint"].sum()),
        forward=_rows_as_messages(trained.scores),
        inverse=_rows_as_messages(comparison.scores),
        regressor=comparison.regressor,
        warnings=trained.warnings,
    )


def predict(
    request: pb.SurrogateServicePredictRequest, query: Context
) -> pb.SurrogateServicePredictResponse:
    model = query.load(request.model, read_model)
    table = query.optional_input(request.table)
    if bool(request.policies) == bool(table):
        raise InputError("Give either policies or a table of them.")

    policies = policies_in(read_table(table)) if table else _policy_table(request.policies)
    space = model.covariates(policies)
    estimates = model.forward.predict(space)
    kpis = list(request.kpis) or list(model.runs)
    all_rows = np.arange(len(space))

    return pb.SurrogateServicePredictResponse(
        predictions=_predictions(model, model.flagged(space), estimates, all_rows, kpis),
        model_id=request.model.file,
        warnings=model.warnings_about(kpis),
    )


def infer(
    request: pb.SurrogateServiceInferRequest, query: Context
) -> pb.SurrogateServiceInferResponse:
    model = query.load(request.model, read_model)
    kpis = sorted(request.wanted)
    inference = infer_policy(model, kpis, np.array([request.wanted[name] for name in kpis]))
    rows = inference.order[: request.top or _NEAREST_COUNT]

    warnings = model.warnings_about(kpis)
    if not inference.is_reachable:
        warnings.append(
            "No policy is predicted to give these KPIs. The answers are only the nearest."
        )
    return pb.SurrogateServiceInferResponse(
        nearest=_predictions(model, model.policies, model.estimates, rows, kpis),
        distances=inference.distance[rows],
        inverse=pb.Policy(
            areas=inference.areas, start_hour=inference.start_hour, duration_h=inference.duration_h
        ),
        reachable=inference.is_reachable,
        model_id=request.model.file,
        warnings=warnings,
    )


def rank(
    request: pb.SurrogateServiceRankRequest, query: Context
) -> pb.SurrogateServiceRankResponse:
    model = query.load(request.model, read_model)
    ranking = Ranking(model, **given(request, *_GOALS))
    rows = ranking.order[: request.top or None]

    return pb.SurrogateServiceRankResponse(
        ranked=_predictions(model, model.policies, model.estimates, rows, ranking.kpis),
        scores=ranking.score[rows].tolist(),
        feasible=ranking.feasible,
        verdict=ranking.verdict(),
        model_id=request.model.file,
        warnings=ranking.warnings(),
    )


def recommend(
    request: pb.SurrogateServiceRecommendRequest, job: Job
) -> pb.SurrogateServiceRecommendResponse:
    ranking = Ranking(job.load(request.model, read_model), **given(request, *_GOALS))
    recommended_count = min(request.top or _RECOMMENDED_COUNT, ranking.feasible)
    rows_by_output = {
        "policies": ranking.order[:recommended_count],
        "ranking": ranking.order,
        "front": ranking.front(),
        "next": ranking.to_simulate(request.propose or _PROPOSED_COUNT),
    }
    outputs: dict[str, Any] = {
        name: job.keep(write_table(ranking.table(rows), job.folder / name))
        for name, rows in rows_by_output.items()
    }

    return pb.SurrogateServiceRecommendResponse(
        **outputs,
        policy_count=len(ranking.order),
        feasible=ranking.feasible,
        verdict=ranking.verdict(),
        kpis=ranking.kpis,
        warnings=ranking.warnings(),
    )


def _policy_table(policies: Sequence[pb.Policy]) -> pd.DataFrame:
    rows = [
        (join_areas(split_areas(policy.areas)), policy.start_hour, policy.duration_h)
        for policy in policies
    ]
    return pd.DataFrame(rows, columns=POLICY)


def _predictions(
    model: Surrogate, policies: pd.DataFrame, estimates: Estimates, rows: Ints, kpis: Sequence[str]
) -> pb.Predictions:
    columns = {name: np.asarray(column)[rows].tolist() for name, column in policies.items()}
    predictions = pb.Predictions(**columns)

    for kpi in dict.fromkeys(name.lower() for name in kpis):
        message = predictions.kpis[kpi]
        for field, table in estimates._asdict().items():
            values = table[rows, model.column(kpi)]
            if not np.isnan(values).any():  # The noise is unknown if no run was repeated.
                getattr(message, field).extend(values.tolist())
    return predictions


def _rows_as_messages(table: pd.DataFrame) -> list[dict[str, Any]]:
    return [row.dropna().to_dict() for _, row in table.iterrows()]
