"""What the page needs to show air: maps, predicted against observed, and a sensor's days."""

from urbanloom.report.folder import StepFolder
from urbanloom.report.page_data import records
from urbanloom.report.pictures import pictures

_RECEPTORS_SHOWN = 12
_PREDICTORS_SHOWN = 8


def prepare_model(outputs: StepFolder) -> dict[str, object]:
    sites = outputs.read("validation")[["site", "observed", "predicted", "low", "high"]]
    predictors = outputs.read("coefficients").dropna(subset="effect").head(_PREDICTORS_SHOWN)
    return {
        "data": {"sites": records(sites), "unit": outputs.result["unit"]},
        "predictors": records(predictors),
    }


def prepare_map(outputs: StepFolder) -> dict[str, object]:
    data = pictures(outputs.path("concentration"))
    data["pictures"] += pictures(outputs.path("uncertainty"))["pictures"]
    return {"data": data}


def prepare_noise(outputs: StepFolder) -> dict[str, object]:
    return {"data": pictures(outputs.path("lden"))}


def prepare_scenarios(outputs: StepFolder) -> dict[str, object]:
    receptors = []
    if "receptors" in outputs.outputs:
        table = outputs.read("receptors")
        most_changed_first = table.sort_values("change", key=abs, ascending=False, kind="stable")
        shown = most_changed_first.groupby("scenario").head(_RECEPTORS_SHOWN)
        receptors = records(shown.sort_values("scenario", kind="stable"))
    return {"data": pictures(outputs.path("change"), signed=True), "receptors": receptors}


def prepare_sensor(outputs: StepFolder) -> dict[str, object]:
    hours = outputs.read("corrected").dropna(subset="reference")
    hours["day"] = hours["time"].str[: len("2024-01-31")]
    days = hours.groupby("day")[["value", "reference"]].mean()
    return {"data": records(days.reset_index())}
