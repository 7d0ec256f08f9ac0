"""The optimiser service's RPCs."""

import time
from dataclasses import asdict, replace
from itertools import product

import pandas as pd

from urbanloom.errors import InputError, suggest
from urbanloom.geo.features import read_area
from urbanloom.geo.writers import write_parquet, write_table, write_vectors
from urbanloom.network.assets import NO_ASSETS
from urbanloom.network.catalogue import MACHINES, SCREENS, make_catalogue
from urbanloom.network.drawings import read_assets
from urbanloom.network.places import read_places
from urbanloom.network.streets import read_streets
from urbanloom.network.walking import make_walker, walk_fields
from urbanloom.optimiser import front as fronts
from urbanloom.optimiser import gains, tables
from urbanloom.optimiser.evaluation import Evaluator
from urbanloom.optimiser.firmness import firmness
from urbanloom.optimiser.offers import Scope, offer
from urbanloom.optimiser.problem import Setting, default_problem
from urbanloom.optimiser.published import published_problem
from urbanloom.optimiser.scoring import score_drawn_plans
from urbanloom.optimiser.search import SearchSettings, State, generations
from urbanloom.optimiser.warming import load_kernels
from urbanloom.runtime.context import Context, Job
from urbanloom.schema.messages import clone, enum_word, given
from urbanloom.v1 import optimiser_pb2 as pb
from urbanloom.v1.common_pb2 import Source

Request = pb.OptimiserServiceOptimiseRequest
_CHECKPOINT_EVERY_S = 5
_SKIPPED_LISTED = 1000
_NOT_PUBLISHED = (
    *("walker", "weights", "existing", "catalogue", "years", "discount_rate"),
    *("assets", "forbidden", "candidates", "only_candidates", "other_graphs"),
)


def optimise(request: Request, job: Job) -> pb.OptimiserServiceOptimiseResponse:
    job.progress(0, "finding today's routes")
    setting, skipped = _setting(request, request.graph, job)
    scope, published = _scope(request, setting, job), request.model == Request.MODEL_PUBLISHED
    others = [
        (other := _setting(request, graph, job)[0], _scope(request, other, job)) for graph in request.other_graphs
    ]
    districts = (
        gains.read_districts(job.input(request.districts), setting.origins) if request.HasField("districts") else None
    )
    problem = published_problem(setting) if published else default_problem(setting, offer(setting, scope))
    evaluator = Evaluator(problem)

    settings = SearchSettings(
        **given(request, "max_cost_eur", "budgets_eur", "evaluations", "population", "algorithm", "operators", "seed")
    )
    state = _search(
        evaluator, replace(settings, budgets_eur=fronts.budgets(settings.budgets_eur, settings.max_cost_eur)), job
    )
    budgets_eur = fronts.budgets(settings.budgets_eur, settings.max_cost_eur, state.best)
    front = fronts.choose_front(state.best, problem.weights, budgets_eur, **given(request, "front_size"))

    variations = 0 if published or len(front) == 1 else given(request, "variations").get("variations", 12)
    firm = firmness(
        problem, scope, front.plans, variations=variations, others=others, seed=request.seed,
        progress=lambda share: job.progress(0.6 + 0.3 * share, "varying the assumptions"),
    )  # fmt: skip
    job.progress(0.9, "writing the plans")
    walks, gain = gains.follow_plans(evaluator, front.plans), fronts.benefit(front.scores, problem.weights)
    knee, out = fronts.knee(front.scores, gain), job.folder
    return pb.OptimiserServiceOptimiseResponse(
        front=job.keep(write_table(tables.front_table(evaluator, front), out / "front")),
        assets=job.keep(write_vectors(tables.asset_table(evaluator, front.plans, firm), out / "assets", "LineString")),
        routes=job.keep(write_vectors(walks.routes, out / "routes", "LineString")),
        trips=job.keep(write_table(walks.trips, out / "trips")),
        gains=job.keep(write_table(walks.gains, out / "gains")),
        districts=None
        if districts is None
        else job.keep(write_table(gains.by_district(walks.gains, districts), out / "districts")),
        survey=job.keep(write_vectors(tables.survey_table(evaluator), out / "survey", "LineString")),
        streets=job.keep(write_parquet(tables.backdrop(evaluator, walks.routes), out / "streets")),
        plans=len(front),
        knee_plan=knee,
        knee_cost_eur=front.scores[knee, 0],
        knee_benefit_pct=100 * gain[knee],
        best_for_budget=[
            {"budget_eur": budget, "plan": fronts.best_for(front.scores, gain, budget)} for budget in budgets_eur
        ],
        today=walk_fields(evaluator.names, evaluator.baseline),
        unreachable_share=evaluator.baseline[-1],
        candidates=len(problem.assets),
        evaluations=state.evaluations,
        variations=variations,
        walker={"preset": request.walker.preset or "PRESET_OLDER", **asdict(setting.walker)},
        model=request.model or Request.MODEL_DEFAULT,
        skipped_count=len(skipped),
        skipped=skipped[:_SKIPPED_LISTED],
        warnings=tables.cautions(evaluator, len(front), has_other_terrain=bool(others)),
    )


def evaluate(request: pb.OptimiserServiceEvaluateRequest, query: Context) -> pb.OptimiserServiceEvaluateResponse:
    setting, skipped = _setting(request, request.graph, query)
    scored = score_drawn_plans(setting, query.input(request.plans), published=request.model == Request.MODEL_PUBLISHED)
    today, *scores = (
        {
            "plan": plan,
            "cost_eur": cost_eur,
            "walk": walk_fields(scored.names, measures),
            "unreachable_share": measures[-1],
        }
        for plan, cost_eur, measures in zip(scored.plans, scored.cost_eur, scored.measures, strict=True)
    )
    return pb.OptimiserServiceEvaluateResponse(
        today=today, scores=scores, graph_id=request.graph.file, skipped_count=len(skipped)
    )


def compare(request: pb.OptimiserServiceCompareRequest, job: Job) -> pb.OptimiserServiceCompareResponse:
    from urbanloom.optimiser import indicators  # Only this job needs scipy.stats, which is slow to import.

    algorithms = dict.fromkeys(request.algorithms or Request.Algorithm.values()[1:])
    operators = dict.fromkeys(request.operators or [request.search.operators or Request.OPERATORS_GUIDED])
    searches = []
    for algorithm, breeding, offset in product(algorithms, operators, range(request.seeds or 10)):
        searches.append(search := clone(request.search))
        search.algorithm, search.operators, search.seed, search.variations = (
            algorithm,
            breeding,
            (search.seed + offset) % 2**32,
            0,
        )
    found = [pd.read_csv(job.input(Source(file=result.front.id)).path) for result in job.map(searches)]
    labels = [
        (f"{enum_word(search, 'algorithm')} {enum_word(search, 'operators')}", search.seed) for search in searches
    ]
    runs = pd.DataFrame(labels, columns=["contender", "seed"]).join(indicators.indicators(found))
    tests = indicators.wilcoxon_tests(runs)
    medians = runs.drop(columns="seed").groupby("contender", as_index=False).median()
    return pb.OptimiserServiceCompareResponse(
        runs=job.keep(write_table(runs, job.folder / "runs")),
        tests=job.keep(write_table(tests, job.folder / "tests")),
        standings=medians.sort_values("hypervolume", ascending=False, kind="stable").to_dict("records"),
        winner=indicators.winner(tests, len(medians)),
    )


def warm_up() -> None:
    load_kernels()


def _setting(
    request: Request | pb.OptimiserServiceEvaluateRequest, graph: Source, context: Context
) -> tuple[Setting, list[str]]:
    if request.model == Request.MODEL_PUBLISHED and (fixed := given(request, *_NOT_PUBLISHED)):
        raise InputError(f'model = "published" is fixed by its paper, and takes no {" or ".join(fixed)}.')
    streets = context.load(graph, read_streets)
    catalogue = make_catalogue(**given(request, "catalogue", "years", "discount_rate"))
    setting = Setting(
        streets,
        context.load(request.origins, read_places),
        context.load(request.destinations, read_places),
        nearest=request.pairing == Request.PAIRING_NEAREST,
        walker=make_walker(**given(request.walker)),
        weights=dict(request.weights),
        catalogue=catalogue,
        existing=context.load(request.existing, read_assets, streets, catalogue).as_built()
        if request.HasField("existing")
        else NO_ASSETS,
    )
    return setting.within_reach(**given(request, "max_snap_m", "skip_unsnapped"))


def _scope(request: Request, setting: Setting, job: Job) -> Scope:
    offered, streets = (*MACHINES, *SCREENS), setting.streets
    if unknown := [asset for asset in request.assets if asset not in offered]:
        raise InputError(f"assets: '{unknown[0]}' is not known. {suggest(unknown[0], offered)}")
    if request.only_candidates and not request.HasField("candidates"):
        raise InputError("only_candidates is set, but no candidates are given.")
    drawn, forbidden = job.optional_input(request.candidates), job.optional_input(request.forbidden)
    return Scope(
        kinds=request.assets or offered,
        candidates=read_assets(drawn, streets, setting.catalogue, beside=setting.existing, choose=True)
        if drawn
        else NO_ASSETS,
        only_candidates=request.only_candidates,
        forbidden=read_area(forbidden, streets.crs) if forbidden else None,
    )


def _search(evaluator: Evaluator, settings: SearchSettings, job: Job) -> State:
    checkpoint, saved = job.restore(), time.monotonic()
    for state in generations(evaluator, settings, resume=State.from_bytes(checkpoint) if checkpoint else None):
        job.progress(0.05 + 0.55 * state.evaluations / max(settings.evaluations, 1), "searching")
        if time.monotonic() - saved > _CHECKPOINT_EVERY_S:
            job.save(state.to_bytes())
            saved = time.monotonic()
    return state
