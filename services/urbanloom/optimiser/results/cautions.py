"""What a planner should know before trusting the plans."""

from urbanloom.arrays import Bools
from urbanloom.optimiser.evaluation.evaluator import UNREACHABLE, Evaluator
from urbanloom.optimiser.results.tables import flow_by_row
from urbanloom.routing.walking.barriers import TRUSTED_CELL_M

# A gap in the data is worth a warning from this share of the distance walked.
_MIN_GAP_SHARE = 0.01


def find_warnings(evaluator: Evaluator, plan_count: int, *, has_other_terrain: bool) -> list[str]:
    """Lists the weaknesses of a search's result.

    Args:
        evaluator: Of the problem.
        plan_count: The size of the front, with doing nothing.
        has_other_terrain: Whether the assets were tested on a second terrain model.

    Returns:
        Whole sentences.
    """
    problem = evaluator.problem
    warnings = []
    if problem.is_published:
        warnings.append(
            "The published model is for reproducing research. "
            "Its times and exposures are not fit for decisions."
        )
    warnings += _gaps_in_the_data(evaluator)

    unreachable_share = evaluator.baseline[UNREACHABLE]
    if unreachable_share:
        warnings.append(
            f"{unreachable_share:.1%} of the trips have no route today. "
            "Each counts as twice the hardest trip that has one."
        )

    cell_m = problem.setting.streets["terrain_cell_m"].max()
    if not len(problem.assets):
        warnings.append(
            "There is no site at which an asset could stand. "
            "Draw your own candidates, or give finer terrain."
        )
    elif plan_count == 1:
        warnings.append("Nothing that is on offer within the budget would help these trips.")
    elif cell_m > TRUSTED_CELL_M and not has_other_terrain:
        warnings.append(
            f"The terrain is coarse ({cell_m:.0f} m cells). A second terrain model can change "
            "which site wins by more than the simulated errors behind the firmness do. "
            "Give one as other_graphs before deciding."
        )
    return warnings


def _gaps_in_the_data(evaluator: Evaluator) -> list[str]:
    streets = evaluator.problem.setting.streets
    gaps: dict[str, Bools] = {
        "without heights, which are taken as level": streets.is_one_of("rise_from", "none")
    }
    for exposure in streets.exposures:
        if f"{exposure}_gap" in streets.table:
            words = f"without data on {exposure}, which were given a low stand-in level"
            gaps[words] = streets[f"{exposure}_gap"].astype(bool)

    walked_m = flow_by_row(evaluator) * streets.street_m
    warnings = []
    for words, is_gap in gaps.items():
        share = walked_m[is_gap].sum() / max(walked_m.sum(), 1e-9)
        if share >= _MIN_GAP_SHARE:
            warnings.append(f"{share:.0%} of the distance walked today is on streets {words}.")
    return warnings
