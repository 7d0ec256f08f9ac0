"""The optimiser service's RPCs."""

from dataclasses import asdict, fields, replace
from itertools import product
from typing import Any

import pandas as pd

from urbanloom.city.data_check import write_data_check
from urbanloom.city.indicators import write_indicators
from urbanloom.errors import InputError, suggest
from urbanloom.formats.tables.features import read_area
from urbanloom.formats.writers import write_parquet, write_table, write_vectors
from urbanloom.optimiser.evaluation.evaluator import UNREACHABLE
from urbanloom.optimiser.planning import find_plans
from urbanloom.optimiser.problem import Scope, Setting
from urbanloom.optimiser.results.front import DO_NOTHING
from urbanloom.optimiser.results.gains import read_districts
from urbanloom.optimiser.results.indicators import (
    TripsAfterChanges,
    walk_indicators,
    walks_by_origin,
)
from urbanloom.optimiser.scoring import PlanScores, score_drawn_plans
from urbanloom.optimiser.search import SearchSettings, State
from urbanloom.optimiser.warm_up import load_kernels
from urbanloom.routing.assets.catalogue import MACHINES, SCREENS, make_catalogue
from urbanloom.routing.assets.drawings import read_assets
from urbanloom.routing.assets.placed import NO_ASSETS
from urbanloom.routing.walking.costs import make_walker, walk_fields
from urbanloom.routing.walking.places import doubts_about_places, read_places
from urbanloom.routing.walking.streets import read_streets
from urbanloom.runtime.context import Context, Job
from urbanloom.schema.messages import clone, enum_word, given
from urbanloom.v1 import optimiser_pb2 as pb
from urbanloom.v1.common_pb2 import Artifact, Source

OptimiseRequest = pb.OptimiserServiceOptimiseRequest
EvaluateRequest = pb.OptimiserServiceEvaluateRequest

_MAX_SKIPPED_LISTED = 1000
_DEFAULT_SEEDS = 10
_SNAP_KEYS = ("max_snap_m", "skip_unsnapped")
_DEFAULT_MODEL_KEYS = (
    *("walker", "weights", "existing", "catalogue", "years", "discount_rate"),
    *("assets", "forbidden", "candidates", "only_candidates", "other_graphs"),
)


def warm_up() -> None:
    load_kernels()


def optimise(request: OptimiseRequest, job: Job) -> pb.OptimiserServiceOptimiseResponse:
    if request.other_graphs and request.HasField("variations") and not request.variations:
        raise InputError(
            "other_graphs is given, but variations is 0, so they would not be used. Change one."
        )
    snapping = given(request, *_SNAP_KEYS)
    as_given = _read_setting(request, request.graph, job)
    setting, skipped = as_given.within_reach(**snapping)
    scope = _read_scope(request, setting, job)
    other_terrain = []
    for graph in request.other_graphs:
        other, _ = _read_setting(request, graph, job).within_reach(**snapping)
        other_terrain.append((other, _read_scope(request, other, job)))

    search_keys = [field.name for field in fields(SearchSettings)]
    districts = job.optional_input(request.districts)
    checkpoint = job.restore()
    found = find_plans(
        setting,
        scope,
        SearchSettings(**given(request, *search_keys)),
        published=request.model == OptimiseRequest.MODEL_PUBLISHED,
        other_terrain=other_terrain,
        districts=read_districts(districts, setting.origins) if districts else None,
        resume=State.from_bytes(checkpoint) if checkpoint else None,
        on_generation=lambda state: job.save_now_and_then(state.to_bytes),
        progress=job.progress,
        **given(request, "front_size", "variations"),
    )

    out = job.folder
    today = found.front.iloc[DO_NOTHING]
    knee = found.front.iloc[found.knee_plan]
    return pb.OptimiserServiceOptimiseResponse(
        front=job.keep(write_table(found.front, out / "front")),
        assets=job.keep(write_vectors(found.assets, out / "assets", "LineString")),
        routes=job.keep(write_vectors(found.walks.routes, out / "routes", "LineString")),
        trips=job.keep(write_table(found.walks.trips, out / "trips")),
        gains=job.keep(write_table(found.walks.gains, out / "gains")),
        districts=job.keep(write_table(found.districts, out / "districts")) if districts else None,
        survey=job.keep(write_vectors(found.survey, out / "survey", "LineString")),
        streets=job.keep(write_parquet(found.streets, out / "streets")),
        data_check=_keep_data_check(request, as_given, job),
        plans=len(found.front),
        knee_plan=found.knee_plan,
        knee_cost_eur=knee["cost_eur"],
        knee_benefit_pct=knee["benefit_pct"],
        best_for_budget=[
            {"budget_eur": budget, "plan": plan} for budget, plan in found.best_for_budget.items()
        ],
        today=walk_fields(today.index, today.to_numpy()),
        unreachable_share=today["unreachable_share"],
        candidates=found.candidates,
        evaluations=found.evaluations,
        variations=found.variations,
        walker={"preset": request.walker.preset or "PRESET_OLDER", **asdict(setting.walker)},
        model=request.model or OptimiseRequest.MODEL_DEFAULT,
        skipped_count=len(skipped),
        skipped=skipped[:_MAX_SKIPPED_LISTED],
        warnings=found.warnings,
        origins=len(setting.origins),
        destinations=len(setting.destinations),
    )


def evaluate(request: EvaluateRequest, context: Context) -> pb.OptimiserServiceEvaluateResponse:
    as_given = _read_setting(request, request.graph, context)
    setting, skipped = as_given.within_reach(**given(request, *_SNAP_KEYS))
    scores = score_drawn_plans(
        setting,
        context.optional_input(request.plans),
        changes=context.changes(request.changes),
        published=request.model == OptimiseRequest.MODEL_PUBLISHED,
    )
    # A study's step goes on without any route, since a scenario may build the first one.
    if not isinstance(context, Job) or request.HasField("plans"):
        scores.evaluator.require_a_route()

    today, *of_plans = (_score_message(scores, plan) for plan in range(len(scores.plans)))
    artifacts = {}
    if isinstance(context, Job):
        artifacts = _keep_step_outputs(request, as_given, scores, context)
    return pb.OptimiserServiceEvaluateResponse(
        today=today,
        scores=of_plans,
        graph_id=request.graph.file,
        skipped_count=len(skipped),
        **artifacts,
    )


def compare(
    request: pb.OptimiserServiceCompareRequest, job: Job
) -> pb.OptimiserServiceCompareResponse:
    # Only this job needs scipy.stats, which is slow to import.
    from urbanloom.optimiser import comparison

    searches = _searches_to_compare(request)
    results = job.map(searches)
    fronts = [pd.read_csv(job.input(Source(file=result.front.id)).path) for result in results]
    runs = comparison.quality_indicators(fronts)
    contenders = [
        f"{enum_word(run, 'algorithm')} {enum_word(run, 'operators')}" for run in searches
    ]
    runs.insert(0, "contender", contenders)
    runs.insert(1, "seed", [run.seed for run in searches])

    tests = comparison.wilcoxon_tests(runs)
    medians = runs.drop(columns="seed").groupby("contender", as_index=False).median()
    standings = medians.sort_values("hypervolume", ascending=False, kind="stable")
    return pb.OptimiserServiceCompareResponse(
        runs=job.keep(write_table(runs, job.folder / "runs")),
        tests=job.keep(write_table(tests, job.folder / "tests")),
        standings=standings.to_dict("records"),
        winner=comparison.winner(tests, len(standings)),
    )


def _searches_to_compare(request: pb.OptimiserServiceCompareRequest) -> list[OptimiseRequest]:
    """A search for each algorithm, each kind of operators and each seed."""
    base = request.search
    if base.variations or base.other_graphs:
        raise InputError(
            "A comparison does not vary the problem. "
            "Remove search.variations and search.other_graphs."
        )
    if base.algorithm or (base.operators and request.operators):
        raise InputError(
            "List what to compare in algorithms and operators, and leave those keys out of search."
        )

    _unspecified, *all_algorithms = OptimiseRequest.Algorithm.values()
    algorithms = dict.fromkeys(request.algorithms or all_algorithms)
    default_operators = base.operators or OptimiseRequest.OPERATORS_GUIDED
    kinds_of_operators = dict.fromkeys(request.operators or [default_operators])
    seed_offsets = range(request.seeds or _DEFAULT_SEEDS)

    searches = []
    for algorithm, operators, offset in product(algorithms, kinds_of_operators, seed_offsets):
        search = clone(base)
        search.algorithm = algorithm
        search.operators = operators
        search.variations = 0
        search.seed = (base.seed + offset) % 2**32
        searches.append(search)
    return searches


def _read_setting(
    request: OptimiseRequest | EvaluateRequest, graph: Source, context: Context
) -> Setting:
    """The setting with all of its places, however far from a street they lie."""
    if request.model == OptimiseRequest.MODEL_PUBLISHED:
        refused = " or ".join(given(request, *_DEFAULT_MODEL_KEYS))
        if refused:
            raise InputError(f'model = "published" is fixed by its paper, and takes no {refused}.')

    streets = context.load(graph, read_streets)
    catalogue = make_catalogue(**given(request, "catalogue", "years", "discount_rate"))
    walker = make_walker(**given(request.walker))
    existing = NO_ASSETS
    if request.HasField("existing"):
        existing = context.load(request.existing, read_assets, streets, catalogue, walker)
    return Setting(
        streets=streets,
        origins=context.load(request.origins, read_places, request.skip_unsnapped),
        destinations=context.load(request.destinations, read_places, request.skip_unsnapped),
        nearest=request.pairing == OptimiseRequest.PAIRING_NEAREST,
        walker=walker,
        weights=dict(request.weights),
        catalogue=catalogue,
        existing=existing.as_built(),
    )


def _read_scope(request: OptimiseRequest, setting: Setting, job: Job) -> Scope:
    known = (*MACHINES, *SCREENS)
    for kind in request.assets:
        if kind not in known:
            raise InputError(f"assets: '{kind}' is not known. {suggest(kind, known)}")
    if request.only_candidates and not request.HasField("candidates"):
        raise InputError("only_candidates is set, but no candidates are given.")

    candidates = NO_ASSETS
    if request.HasField("candidates"):
        candidates = read_assets(
            job.input(request.candidates),
            setting.streets,
            setting.catalogue,
            setting.walker,
            beside=setting.existing,
            choose=True,
        )
    forbidden = job.optional_input(request.forbidden)
    return Scope(
        kinds=request.assets or known,
        candidates=candidates,
        only_candidates=request.only_candidates,
        forbidden=read_area(forbidden, setting.streets.crs) if forbidden else None,
    )


def _score_message(scores: PlanScores, plan: int) -> pb.OptimiserServiceEvaluateResponse.Score:
    evaluator = scores.evaluator
    measures = scores.measures[plan]
    return pb.OptimiserServiceEvaluateResponse.Score(
        plan=scores.plans[plan],
        cost_eur=scores.cost_eur[plan],
        walk=walk_fields(evaluator.names, measures) if evaluator.has_any_route else None,
        unreachable_share=measures[UNREACHABLE],
    )


def _keep_step_outputs(
    request: EvaluateRequest, as_given: Setting, scores: PlanScores, job: Job
) -> dict[str, Any]:
    """The artifacts of Evaluate, by their fields. A query cannot store any."""
    trips = TripsAfterChanges.of(scores)
    return {
        "indicators": job.keep(write_indicators(walk_indicators(trips), job.folder)),
        "walks": job.keep(write_vectors(walks_by_origin(trips), job.folder / "walks", "Point")),
        "data_check": _keep_data_check(request, as_given, job),
    }


def _keep_data_check(
    request: OptimiseRequest | EvaluateRequest, as_given: Setting, job: Job
) -> Artifact | None:
    """The places that were skipped or are cut off, if there are any."""
    doubts = doubts_about_places(
        as_given.streets,
        as_given.walker,
        as_given.origins,
        as_given.destinations,
        **given(request, "max_snap_m"),
    )
    if not doubts:
        return None
    if given(request, "existing", "changes"):
        note = "This check is of the graph alone, without the assets that you drew."
        doubts = [replace(doubt, problem=f"{doubt.problem} {note}") for doubt in doubts]
    return job.keep(write_data_check(doubts, as_given.streets.crs, job.folder))
