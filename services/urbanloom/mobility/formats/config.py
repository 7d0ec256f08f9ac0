"""A MATSim config as a tree. Both dialects are read into today's names."""

from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element

from urbanloom.formats.source import Source
from urbanloom.mobility.formats import legacy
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
# These are read, but never written.
_OTHER_NAMES = {
    "changeLegMode": "changeMode",
    "ReplanningAnnealer": "replanningAnnealer",
    "jdeqsim": "JDEQSim",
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
                raise ValueError(
                    f"<{module.tag}> is not read. Write what it stands for into the config."
                )
            name = module.attrib["name"]
            config.old_dialect |= name in _OLD_MODULES
            _fill(config[(_OLD_MODULES | _OTHER_NAMES).get(name, name)], module)
        for name in ("scoring", "replanning", "routing"):
            _gather_old_keys(config[name])
    _rename_old_settings(config)
    return config


def write_config(config: Config, path: Path) -> Path:
    """In the config's dialect."""
    names = (
        {new: old for old, new in (_OLD_MODULES | _OLD_PARAMS).items()}
        if config.old_dialect
        else {}
    )

    def lines(group: Group, tag: str, key: str) -> list[str]:
        inside = [
            f'<param name="{escape(names.get(name, name))}" value="{escape(value)}"/>'
            for name, value in group.params.items()
        ]
        inside += [line for inner in group.sets for line in lines(inner, "parameterset", "type")]
        opening = f'<{tag} {key}="{escape(names.get(group.name, group.name))}">'
        return [opening, *(f"  {line}" for line in inside), f"</{tag}>"] if inside else []

    body = [
        f"  {line}\n"
        for name in sorted(config.modules)
        for line in lines(config[name], "module", "name")
    ]
    path.write_text(
        "".join([heading("config", "config_v2.dtd"), "<config>\n", *body, "</config>\n"]), "utf-8"
    )
    return path


def _fill(group: Group, element: Element) -> None:
    for child in element:
        if child.tag == "param":
            name = child.attrib["name"]
            group.params[_OLD_PARAMS.get(name, name)] = child.attrib["value"].strip()
        else:
            group.sets.append(inner := Group(child.attrib["type"]))
            _fill(inner, child)


def _gather_old_keys(module: Group) -> None:
    """Move keys such as traveling or activityType_0 into parameter sets."""
    # MATSim applies such keys to the default subpopulation, whose sets may lie one level down.
    nested = module.named("scoringParameters")
    defaults = [inner for inner in nested if inner.get("subpopulation", "default") == "default"]
    holder = defaults[0] if defaults else module
    sets = {(inner.name, inner.get("mode")): inner for inner in [*module.sets, *holder.sets]}
    for key in list(module.params):
        place = legacy.place_of(module.name, key)
        if not place:
            continue
        value = module.get(key)
        del module.params[key]
        if not value:
            continue
        if (place.kind, place.which) not in sets:
            mode = {"mode": place.which} if place.kind in legacy.SETS_BY_MODE else {}
            module.sets.append(Group(place.kind, mode))
            sets[place.kind, place.which] = module.sets[-1]
        stated = sets[place.kind, place.which].params.setdefault(place.key, value)
        if stated != value:
            raise ValueError(
                f"{module.name}.{key} is {value}, but {place.key} of {place.which} is {stated}. "
                "They are the same setting, so remove one.",
            )


def _rename_old_settings(config: Config) -> None:
    for settings in config["replanning"].named("strategysettings"):
        name = settings.get("strategyName")
        if name in legacy.STRATEGY_NAMES:
            settings.params["strategyName"] = legacy.STRATEGY_NAMES[name]
    routing = config["routing"]
    if routing.flag("insertingAccessEgressWalk"):
        routing.params.setdefault("accessEgressType", "accessEgressModeToLink")
    routing.params.pop("insertingAccessEgressWalk", None)
    # The module scenario once held the switches of other modules.
    if "scenario" in config.modules:
        switches = config["scenario"]
        if switches.flag("useTransit"):
            config["transit"].params["useTransit"] = "true"
        for key in list(switches.params):
            if key in ("useTransit", "useVehicles", "useKnowledge") or not switches.flag(key):
                del switches.params[key]
