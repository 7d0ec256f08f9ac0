"""A scenario's table in a study file, in which each kind of change is a key."""

from collections.abc import Mapping
from typing import Any

from urbanloom.errors import InputError, suggest
from urbanloom.schema.changes import kinds
from urbanloom.schema.requests import check_change, make_change, make_request
from urbanloom.v1.catalog_pb2 import Scenario
from urbanloom.v1.changes_pb2 import Change

_WINDOW_KEYS = ("start_hour", "duration_h")
_PLAIN_KEYS = ("description", *_WINDOW_KEYS)


def make_scenario(values: Any, where: str) -> Scenario:
    """A checked scenario. `where` is its table's name, such as "scenarios.calm"."""
    if not isinstance(values, Mapping):
        raise InputError("Write each scenario as a table of its own: [scenarios.NAME].")
    known_keys = [*_PLAIN_KEYS, *kinds()]
    for key in values:
        if key not in known_keys:
            raise InputError(f"{where}.{key} is not a known key. {suggest(key, known_keys)}")

    plain_values = {key: value for key, value in values.items() if key in _PLAIN_KEYS}
    scenario = make_request(Scenario, plain_values, f"{where}.")
    # The order of the keys must not matter, so that equal scenarios share their results.
    for kind in kinds():
        if kind not in values:
            continue
        for key, table in _tables_of(kind, values[kind], f"{where}.{kind}").items():
            change = make_change(kind, table, f"{key}.")
            _give_default_window(change, scenario)
            check_change(change, f"{key}.")
            scenario.changes.append(change)

    if not scenario.changes:
        raise InputError(f"{where} needs a change. {suggest('', kinds())}")
    return scenario


def _tables_of(kind: str, value: Any, where: str) -> dict[str, Any]:
    """The table of each change of one kind, by what error messages call it."""
    if isinstance(value, list):
        return {f"{where}[{index}]": table for index, table in enumerate(value)}

    setting = kinds()[kind].declared.keyed_by
    if not setting or not isinstance(value, Mapping) or setting in value:
        return {where: value}
    if "file" in value:
        raise InputError(
            f'{where} needs a {setting}, as in {kind} = {{ NAME = "{value["file"]}" }}.'
        )
    tables = {}
    for key in sorted(value):
        place = value[key] if isinstance(value[key], Mapping) else {"file": value[key]}
        tables[f"{where}.{key}"] = {**place, setting: key}
    return tables


def _give_default_window(change: Change, scenario: Scenario) -> None:
    if not kinds()[change.kind].declared.timed:
        return
    for key in _WINDOW_KEYS:
        if scenario.HasField(key) and not change.HasField(key):
            setattr(change, key, getattr(scenario, key))
