"""What the page needs to show air: maps, predicted against observed, and a sensor's days."""

import pandas as pd

from urbanloom.report.compact import records
from urbanloom.report.folder import StepFolder
from urbanloom.report.pictures import pictures

_RECEPTORS_SHOWN, _PREDICTORS_SHOWN = 12, 8


def substance(pollutant: str) -> str:
    return {"no2": "NO₂", "o3": "ozone", "noise": "noise", "": "pollution"}.get(
        pollutant, pollutant.upper()
    )


def limit_words(name: str) -> str:
    return {"who": "WHO's", "eu": "EU's", "eu_2030": "EU's 2030"}.get(name, name)


def prepare_model(outputs: StepFolder) -> dict[str, object]:
    sites = records(outputs.read("validation")[["site", "observed", "predicted", "low", "high"]])
    predictors = outputs.read("coefficients").dropna(subset="effect").head(_PREDICTORS_SHOWN)
    return {
        "data": {"sites": sites, "unit": outputs.result["unit"]},
        "predictors": records(predictors),
    }


def prepare_map(outputs: StepFolder) -> dict[str, object]:
    data = pictures(outputs, "concentration")
    data["pictures"] += pictures(outputs, "uncertainty")["pictures"]
    return {"data": data}


def prepare_noise(outputs: StepFolder) -> dict[str, object]:
    return {"data": pictures(outputs, "lden")}


def prepare_scenarios(outputs: StepFolder) -> dict[str, object]:
    receptors = []
    if "receptors" in outputs.outputs:
        table = outputs.read("receptors").sort_values(
            "change", key=abs, ascending=False, kind="stable"
        )
        receptors = records(
            table.groupby("scenario").head(_RECEPTORS_SHOWN).sort_values("scenario", kind="stable")
        )
    return {"data": pictures(outputs, "change") | {"signed": True}, "receptors": receptors}


def prepare_sensor(outputs: StepFolder) -> dict[str, object]:
    hours = outputs.read("corrected").dropna(subset="reference")
    days = hours.groupby(pd.Series(hours["time"].str[:10], name="day"))[
        ["value", "reference"]
    ].mean()
    return {"data": records(days.reset_index())}
