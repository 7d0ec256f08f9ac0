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
from urbanloom.surrogate.inference import inverse_features, nearest
from urbanloom.surrogate.model import Model, read_model, write_model
from urbanloom.surrogate.ranking import Ranking
from urbanloom.surrogate.runs import read_runs
from urbanloom.v1 import surrogate_pb2 as pb

_GOALS = ("minimise", "maximise", "at_most", "at_least")
# Shulajkovska et al. (2023), on Bilbao. The median guess is worked out from their published design.
_PAPER = pb.PaperScores(
    mae_h=1.50,
    median_guess_mae_h=1.85,
    exact_share=0.77,
    near_share=0.87,
    neighbour_share=0.91,
    note="The paper's figures are for Bilbao. The cities and their traffic differ, so neither is a test of the other.",
)


def train(request: pb.SurrogateServiceTrainRequest, job: Job) -> pb.SurrogateServiceTrainResponse:
    from urbanloom.surrogate import (
        training,  # Only this job needs all of scikit-learn, which is slow to import.
    )

    runs, out = (
        read_runs(job.input(request.runs), job.optional_input(request.space), request.kpis),
        job.folder,
    )
    trained = training.train(runs, progress=job.progress, **given(request, "folds", "seed"))
    return pb.SurrogateServiceTrainResponse(
        model=job.keep(write_model(trained.model, out / "model")),
        scores=job.keep(write_table(trained.scores, out / "scores")),
        held_out=job.keep(write_table(trained.held_out, out / "held_out")),
        inverse_scores=job.keep(write_table(trained.contest.scores, out / "inverse_scores")),
        tree=job.keep(write_table(trained.contest.tree, out / "tree")),
        run_count=len(runs.kpis),
        strong_run_count=trained.strong_runs,
        policy_count=len(runs.space),
        faint_policy_count=int(trained.model.policies["faint"].sum()),
        forward=_messages(trained.scores),
        inverse=_messages(trained.contest.scores),
        regressor=trained.contest.regressor,
        paper=_PAPER,
        warnings=trained.warnings,
    )


def predict(
    request: pb.SurrogateServicePredictRequest, query: Context
) -> pb.SurrogateServicePredictResponse:
    model, table = query.load(request.model, read_model), query.optional_input(request.table)
    if bool(request.policies) == bool(table):
        raise InputError("Give either policies or a table of them.")
    listed = [
        (join_areas(split_areas(own.areas)), own.start_hour, own.duration_h)
        for own in request.policies
    ]
    known = model.locate(
        policies_in(read_table(table)) if table else pd.DataFrame(listed, columns=POLICY)
    )
    kpis = [name.lower() for name in request.kpis] or list(model.runs)
    return pb.SurrogateServicePredictResponse(
        predictions=_predictions(
            model, model.described(known), model.forward.predict(known), np.arange(len(known)), kpis
        ),
        model_id=request.model.file,
        warnings=[model.doubts[name] for name in kpis if name in model.doubts],
    )


def infer(
    request: pb.SurrogateServiceInferRequest, query: Context
) -> pb.SurrogateServiceInferResponse:
    model, kpis = query.load(request.model, read_model), sorted(request.wanted)
    columns, wanted = (
        [model.column(name) for name in kpis],
        np.array([request.wanted[name] for name in kpis]),
    )
    value, low, high, _ = (part[:, columns] for part in model.cautious)
    order, distance = nearest(value, wanted, model.runs.to_numpy()[:, columns].std(axis=0))
    rows = order[: request.top or 5]
    # The paper's model needs every KPI. Those that were not given are taken from the nearest policy.
    whole = pd.Series(model.estimates.value[rows[0]], model.runs.columns)
    whole.iloc[columns] = wanted
    hours, closed = model.inverse.predict(whole[inverse_features(model.runs)].to_numpy()[None])
    start_hour, duration_h = hours[0].clip(model.forward.seen_low[:2], model.forward.seen_high[:2])
    reachable = ((low <= wanted) & (wanted <= high)).all(axis=1).any()
    return pb.SurrogateServiceInferResponse(
        nearest=_predictions(model, model.policies, model.estimates, rows, kpis),
        distances=distance[rows],
        inverse=pb.Policy(
            areas=join_areas(model.forward.areas[closed[0]].tolist()),
            start_hour=start_hour,
            duration_h=duration_h,
        ),
        reachable=bool(reachable),
        model_id=request.model.file,
        warnings=[model.doubts[name] for name in map(str.lower, kpis) if name in model.doubts]
        + ["No policy is predicted to give these KPIs. The answers are only the nearest."]
        * (not reachable),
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
    tables = {
        "policies": ranking.order[: min(request.top or 10, ranking.feasible)],
        "ranking": ranking.order,
        "front": ranking.front(),
        "next": ranking.to_simulate(request.propose or 10),
    }
    written: dict[str, Any] = {
        name: job.keep(write_table(ranking.table(rows), job.folder / name))
        for name, rows in tables.items()
    }
    return pb.SurrogateServiceRecommendResponse(
        **written,
        policy_count=len(ranking.order),
        feasible=ranking.feasible,
        verdict=ranking.verdict(),
        kpis=ranking.kpis,
        warnings=ranking.warnings(),
    )


def _predictions(
    model: Model, policies: pd.DataFrame, estimates: Estimates, rows: Ints, kpis: Sequence[str]
) -> pb.Predictions:
    found = pb.Predictions(
        **{name: np.asarray(column)[rows].tolist() for name, column in policies.items()}
    )
    for name in kpis:
        own = found.kpis[name.lower()]
        for field, part in zip((own.value, own.low, own.high, own.noise), estimates, strict=True):
            if not np.isnan(values := part[rows, model.column(name)]).any():
                field.extend(values.tolist())
    return found


def _messages(table: pd.DataFrame) -> list[dict[str, Any]]:
    return [row.dropna().to_dict() for _, row in table.iterrows()]
