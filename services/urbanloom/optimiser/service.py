"""The optimiser service's RPCs."""

from dataclasses import asdict, fields
from itertools import product

import pandas as pd

from urbanloom.city.indicators import write_indicators
from urbanloom.errors import InputError, suggest
from urbanloom.formats.tables.features import read_area
from urbanloom.formats.writers import write_parquet, write_table, write_vectors
from urbanloom.optimiser.evaluation import UNREACHABLE
from urbanloom.optimiser.gains import read_districts
from urbanloom.optimiser.offers import Scope
from urbanloom.optimiser.planning import find_plans
from urbanloom.optimiser.problem import Setting
from urbanloom.optimiser.results.indicators import (
    TripsAfterChanges,
    walk_indicators,
    walks_by_origin,
)
from urbanloom.optimiser.scoring import PlanScores, score_drawn_plans
from urbanloom.optimiser.search import SearchSettings, State
from urbanloom.optimiser.warming import load_kernels
from urbanloom.routing.assets.catalogue import MACHINES, SCREENS, make_catalogue
from urbanloom.routing.assets.drawings import read_assets
from urbanloom.routing.assets.placed import NO_ASSETS
from urbanloom.routing.walking.costs import make_walker, walk_fields
from urbanloom.routing.walking.places import read_places
from urbanloom.routing.walking.streets import read_streets
from urbanloom.runtime.context import Context, Job
from urbanloom.schema.messages import clone, enum_word, given
from urbanloom.v1 import optimiser_pb2 as pb
from urbanloom.v1.common_pb2 import Source

Request = pb.OptimiserServiceOptimiseRequest
_SKIPPED_LISTED = 1000
_NOT_PUBLISHED = (
    *("walker", "weights", "existing", "catalogue", "years", "discount_rate"),
    *("assets", "forbidden", "candidates", "only_candidates", "other_graphs"),
)


def optimise(request: Request, job: Job) -> pb.OptimiserServiceOptimiseResponse:
    if request.other_graphs and request.HasField("variations") and not request.variations:
        raise InputError(
            "other_graphs is given, but variations is 0, so they would not be used. Change one.",
        )
    setting, skipped = _setting(request, request.graph, job)
    others = [_setting(request, graph, job)[0] for graph in request.other_graphs]
    districts, checkpoint = job.optional_input(request.districts), job.restore()
    found = find_plans(
        setting,
        _scope(request, setting, job),
        SearchSettings(**given(request, *(field.name for field in fields(SearchSettings)))),
        published=request.model == Request.MODEL_PUBLISHED,
        other_terrain=[(other, _scope(request, other, job)) for other in others],
        districts=read_districts(districts, setting.origins) if districts else None,
        resume=State.from_bytes(checkpoint) if checkpoint else None,
        on_generation=lambda state: job.save_now_and_then(state.to_bytes),
        progress=job.progress,
        **given(request, "front_size", "variations"),
    )
    out, today, knee = job.folder, found.front.iloc[0], found.front.iloc[found.knee_plan]
    return pb.OptimiserServiceOptimiseResponse(
        front=job.keep(write_table(found.front, out / "front")),
        assets=job.keep(write_vectors(found.assets, out / "assets", "LineString")),
        routes=job.keep(write_vectors(found.walks.routes, out / "routes", "LineString")),
        trips=job.keep(write_table(found.walks.trips, out / "trips")),
        gains=job.keep(write_table(found.walks.gains, out / "gains")),
        districts=job.keep(write_table(found.districts, out / "districts")) if districts else None,
        survey=job.keep(write_vectors(found.survey, out / "survey", "LineString")),
        streets=job.keep(write_parquet(found.streets, out / "streets")),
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
        model=request.model or Request.MODEL_DEFAULT,
        skipped_count=len(skipped),
        skipped=skipped[:_SKIPPED_LISTED],
        warnings=found.warnings,
        origins=len(setting.origins),
        destinations=len(setting.destinations),
    )


def evaluate(
    request: pb.OptimiserServiceEvaluateRequest, context: Context
) -> pb.OptimiserServiceEvaluateResponse:
    setting, skipped = _setting(request, request.graph, context)
    scores = score_drawn_plans(
        setting,
        context.optional_input(request.plans),
        changes=context.changes(request.changes),
        published=request.model == Request.MODEL_PUBLISHED,
    )
    # A study's step goes on without any route, since a scenario may build the first one.
    if not isinstance(context, Job) or request.HasField("plans"):
        scores.evaluator.require_a_route()

    response = pb.OptimiserServiceEvaluateResponse(
        today=_score(scores, 0),
        scores=[_score(scores, plan) for plan in range(1, len(scores.plans))],
        graph_id=request.graph.file,
        skipped_count=len(skipped),
    )
    if isinstance(context, Job):
        trips = TripsAfterChanges.of(scores)
        indicators = write_indicators(walk_indicators(trips), context.folder)
        walks = write_vectors(walks_by_origin(trips), context.folder / "walks", "Point")
        response.indicators.CopyFrom(context.keep(indicators))
        response.walks.CopyFrom(context.keep(walks))
    return response


def _score(scores: PlanScores, plan: int) -> pb.OptimiserServiceEvaluateResponse.Score:
    evaluator = scores.evaluator
    measures = scores.measures[plan]
    return pb.OptimiserServiceEvaluateResponse.Score(
        plan=scores.plans[plan],
        cost_eur=scores.cost_eur[plan],
        walk=walk_fields(evaluator.names, measures) if evaluator.has_any_route else None,
        unreachable_share=measures[UNREACHABLE],
    )


def compare(
    request: pb.OptimiserServiceCompareRequest, job: Job
) -> pb.OptimiserServiceCompareResponse:
    from urbanloom.optimiser import (
        indicators,  # Only this job needs scipy.stats, which is slow to import.
    )

    if request.search.variations or request.search.other_graphs:
        raise InputError(
            "A comparison does not vary the problem. Remove search.variations and search.other_graphs.",
        )
    if request.search.algorithm or (request.search.operators and request.operators):
        raise InputError(
            "List what to compare in algorithms and operators, and leave those keys out of search.",
        )
    algorithms = dict.fromkeys(request.algorithms or Request.Algorithm.values()[1:])
    operators = dict.fromkeys(
        request.operators or [request.search.operators or Request.OPERATORS_GUIDED]
    )
    searches = []
    for algorithm, breeding, offset in product(algorithms, operators, range(request.seeds or 10)):
        searches.append(search := clone(request.search))
        search.algorithm, search.operators, search.variations = algorithm, breeding, 0
        search.seed = (search.seed + offset) % 2**32
    found = [
        pd.read_csv(job.input(Source(file=result.front.id)).path) for result in job.map(searches)
    ]
    labels = [
        (f"{enum_word(run, 'algorithm')} {enum_word(run, 'operators')}", run.seed)
        for run in searches
    ]
    runs = pd.DataFrame(labels, columns=["contender", "seed"]).join(indicators.indicators(found))
    tests = indicators.wilcoxon_tests(runs)
    medians = runs.drop(columns="seed").groupby("contender", as_index=False).median()
    return pb.OptimiserServiceCompareResponse(
        runs=job.keep(write_table(runs, job.folder / "runs")),
        tests=job.keep(write_table(tests, job.folder / "tests")),
        standings=medians.sort_values("hypervolume", ascending=False, kind="stable").to_dict(
            "records"
        ),
        winner=indicators.winner(tests, len(medians)),
    )


def warm_up() -> None:
    load_kernels()


def _setting(
    request: Request | pb.OptimiserServiceEvaluateRequest, graph: Source, context: Context
) -> tuple[Setting, list[str]]:
    if request.model == Request.MODEL_PUBLISHED and (fixed := given(request, *_NOT_PUBLISHED)):
        raise InputError(
            f'model = "published" is fixed by its paper, and takes no {" or ".join(fixed)}.'
        )
    streets = context.load(graph, read_streets)
    catalogue = make_catalogue(**given(request, "catalogue", "years", "discount_rate"))
    walker = make_walker(**given(request.walker))
    existing = NO_ASSETS
    if request.HasField("existing"):
        existing = context.load(
            request.existing, read_assets, streets, catalogue, walker
        ).as_built()
    setting = Setting(
        streets,
        context.load(request.origins, read_places, request.skip_unsnapped),
        context.load(request.destinations, read_places, request.skip_unsnapped),
        nearest=request.pairing == Request.PAIRING_NEAREST,
        walker=walker,
        weights=dict(request.weights),
        catalogue=catalogue,
        existing=existing,
    )
    return setting.within_reach(**given(request, "max_snap_m", "skip_unsnapped"))


def _scope(request: Request, setting: Setting, job: Job) -> Scope:
    offered, streets = (*MACHINES, *SCREENS), setting.streets
    if unknown := [asset for asset in request.assets if asset not in offered]:
        raise InputError(f"assets: '{unknown[0]}' is not known. {suggest(unknown[0], offered)}")
    if request.only_candidates and not request.HasField("candidates"):
        raise InputError("only_candidates is set, but no candidates are given.")
    candidates, forbidden = NO_ASSETS, job.optional_input(request.forbidden)
    if drawn := job.optional_input(request.candidates):
        candidates = read_assets(
            drawn, streets, setting.catalogue, setting.walker, beside=setting.existing, choose=True
        )
    area = read_area(forbidden, streets.crs) if forbidden else None
    return Scope(request.assets or offered, candidates, request.only_candidates, area)
