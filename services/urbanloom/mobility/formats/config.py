"""A MATSim config as a tree. Both dialects are read into today's names."""

import re
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element

from urbanloom.geo.source import Source
from urbanloom.mobility.formats.markup import escape, heading, read_tree, reading

_OLD_MODULES = {
    "controler": "controller",
    "planCalcScore": "scoring",
    "strategy": "replanning",
    "planscalcroute": "routing",
    "TimeAllocationMutator": "timeAllocationMutator",
    "parallelEventHandling": "eventsManager",
}
_OLD_PARAMS = {"BrainExpBeta": "brainExpBeta", "PathSizeLogitBeta": "pathSizeLogitBeta"}
# The first format of configs had numbered keys where there now are parameter sets.
_NUMBERED = {
    ("scoring", "activityParams"): {
        "activityType": "activityType",
        "activityPriority": "priority",
        **{
            f"activity{key[0].upper()}{key[1:]}": key
            for key in "typicalDuration minimalDuration openingTime latestStartTime earliestEndTime closingTime".split()  # noqa: SIM905
        },
    },
    ("replanning", "strategysettings"): {
        "Module": "strategyName",
        "ModuleProbability": "weight",
        "ModuleDisableAfterIteration": "disableAfterIteration",
        "ModuleSubpopulation": "subpopulation",
    },
}


@dataclass
class Group:
    """A module, or a parameter set in one."""

    name: str
    params: dict[str, str] = field(default_factory=dict)
    sets: list["Group"] = field(default_factory=list)

    def get(self, key: str, default: str = "") -> str:
        value = self.params.get(key, "")
        return default if value in ("", "null", "undefined") else value

    def flag(self, key: str, default: bool = False) -> bool:
        return self.get(key, str(default)).lower() in ("true", "yes")

    def words(self, key: str, default: str = "") -> list[str]:
        return [word.strip() for word in self.params.get(key, default).split(",") if word.strip()]

    def named(self, name: str) -> list["Group"]:
        return [inner for inner in self.sets if inner.name == name]


@dataclass
class Config:
    name: str = "the config"
    modules: dict[str, Group] = field(default_factory=dict)
    old_dialect: bool = False

    def __getitem__(self, module: str) -> Group:
        """A module. One that the file lacks is empty, and can be filled."""
        return self.modules.setdefault(module, Group(module))

    def copy(self) -> "Config":
        return deepcopy(self)


def read_config(source: Source) -> Config:
    config = Config(source.name)
    with reading(source):
        for module in read_tree(source, "config"):
            if module.tag != "module":
                raise ValueError(f"<{module.tag}> is not read. Write what it stands for into the config.")
            name = module.attrib["name"]
            config.old_dialect |= name in _OLD_MODULES
            _fill(config[_OLD_MODULES.get(name, name)], module)
    for (name, kind), keys in _NUMBERED.items():
        _gather(config[name], kind, keys)
    return config


def write_config(config: Config, path: Path) -> Path:
    """In the config's dialect."""
    names = {new: old for old, new in (_OLD_MODULES | _OLD_PARAMS).items()} if config.old_dialect else {}

    def lines(group: Group, tag: str, key: str) -> list[str]:
        inside = [
            f'<param name="{escape(names.get(name, name))}" value="{escape(value)}"/>'
            for name, value in group.params.items()
        ]
        inside += [line for inner in group.sets for line in lines(inner, "parameterset", "type")]
        opening = f'<{tag} {key}="{escape(names.get(group.name, group.name))}">'
        return [opening, *(f"  {line}" for line in inside), f"</{tag}>"] if inside else []

    body = [f"  {line}\n" for name in sorted(config.modules) for line in lines(config[name], "module", "name")]
    path.write_text("".join([heading("config", "config_v2.dtd"), "<config>\n", *body, "</config>\n"]), "utf-8")
    return path


def _fill(group: Group, element: Element) -> None:
    for child in element:
        if child.tag == "param":
            name = child.attrib["name"]
            group.params[_OLD_PARAMS.get(name, name)] = child.attrib["value"].strip()
        else:
            group.sets.append(inner := Group(child.attrib["type"]))
            _fill(inner, child)


def _gather(module: Group, kind: str, keys: dict[str, str]) -> None:
    sets: dict[str, Group] = {}
    for name in list(module.params):
        if (match := re.fullmatch(r"(\w+)_(\d+)", name)) and match[1] in keys:
            sets.setdefault(match[2], Group(kind)).params[keys[match[1]]] = module.params.pop(name)
    module.sets += sets.values()
