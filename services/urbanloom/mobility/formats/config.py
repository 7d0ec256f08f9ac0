"""A MATSim config as a tree. Both the old and the new dialect are read into today's names."""

from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element

from urbanloom.formats.source import Source
from urbanloom.mobility.formats import legacy
from urbanloom.mobility.formats.markup import escape, heading, read_tree, reading

# The old dialect's names, each with today's.
_OLD_MODULES = {
    "controler": "controller",
    "planCalcScore": "scoring",
    "strategy": "replanning",
    "planscalcroute": "routing",
    "TimeAllocationMutator": "timeAllocationMutator",
    "parallelEventHandling": "eventsManager",
}
_OLD_PARAMS = {"BrainExpBeta": "brainExpBeta", "PathSizeLogitBeta": "pathSizeLogitBeta"}
# These spellings of modules are read, but never written.
_MODULE_ALIASES = {
    "changeLegMode": "changeMode",
    "ReplanningAnnealer": "replanningAnnealer",
    "jdeqsim": "JDEQSim",
}
_OLD_SCENARIO_SWITCHES = ("useTransit", "useVehicles", "useKnowledge")


@dataclass
class Group:
    """A module, or a parameter set in one. MATSim calls both a config group."""

    name: str
    params: dict[str, str] = field(default_factory=dict)
    sets: list["Group"] = field(default_factory=list)

    def get(self, key: str, default: str = "") -> str:
        """A parameter's text, or the default if it is missing or MATSim would call it undefined."""
        value = self.params.get(key, "")
        return default if value in ("", "null", "undefined") else value

    def flag(self, key: str, default: bool = False) -> bool:
        return self.get(key, str(default)).lower() in ("true", "yes")

    def words(self, key: str, default: str = "") -> list[str]:
        """A parameter that lists words between commas."""
        return [word.strip() for word in self.params.get(key, default).split(",") if word.strip()]

    def named(self, name: str) -> list["Group"]:
        """The parameter sets of one type."""
        return [inner for inner in self.sets if inner.name == name]


@dataclass
class Config:
    name: str = "the config"  # What errors call it.
    modules: dict[str, Group] = field(default_factory=dict)
    old_dialect: bool = False  # Whether it was read with the old names, and is written with them.

    def __getitem__(self, module: str) -> Group:
        """A module. One that the file lacks is empty, and can be filled."""
        return self.modules.setdefault(module, Group(module))

    def copy(self) -> "Config":
        return deepcopy(self)


def read_config(source: Source) -> Config:
    """Read a config of any release, with its modules and keys as they are called today."""
    config = Config(source.name)
    modern_names = _OLD_MODULES | _MODULE_ALIASES
    with reading(source):
        for module in read_tree(source, "config"):
            if module.tag != "module":
                raise ValueError(
                    f"<{module.tag}> is not read. Write what it stands for into the config."
                )
            name = module.attrib["name"]
            if name in _OLD_MODULES:
                config.old_dialect = True
            _fill(config[modern_names.get(name, name)], module)

        for name in ("scoring", "replanning", "routing"):
            _move_old_keys_into_sets(config[name])

    _rename_old_settings(config)
    return config


def write_config(config: Config, path: Path) -> Path:
    """Write a config in its own dialect. Empty groups are left out."""
    spellings = {}
    if config.old_dialect:
        spellings = {new: old for old, new in (_OLD_MODULES | _OLD_PARAMS).items()}

    lines = []
    for name in sorted(config.modules):
        lines += _group_lines(config[name], "module", "name", spellings)
    body = "".join(f"  {line}\n" for line in lines)
    path.write_text(f"{heading('config', 'config_v2.dtd')}<config>\n{body}</config>\n", "utf-8")
    return path


def _group_lines(group: Group, tag: str, name_key: str, spellings: dict[str, str]) -> list[str]:
    inside = [
        f'<param name="{escape(spellings.get(name, name))}" value="{escape(value)}"/>'
        for name, value in group.params.items()
    ]
    for inner in group.sets:
        inside += _group_lines(inner, "parameterset", "type", spellings)
    if not inside:
        return []

    opening = f'<{tag} {name_key}="{escape(spellings.get(group.name, group.name))}">'
    return [opening, *(f"  {line}" for line in inside), f"</{tag}>"]


def _fill(group: Group, element: Element) -> None:
    for child in element:
        if child.tag == "param":
            name = child.attrib["name"]
            group.params[_OLD_PARAMS.get(name, name)] = child.attrib["value"].strip()
        else:
            inner = Group(child.attrib["type"])
            _fill(inner, child)
            group.sets.append(inner)


def _move_old_keys_into_sets(module: Group) -> None:
    """Move keys such as traveling or activityType_0 into the parameter sets that replaced them."""
    # MATSim applies such keys to the default subpopulation, whose sets may lie one level down.
    existing = list(module.sets)
    for subpopulation in module.named("scoringParameters"):
        if subpopulation.get("subpopulation", "default") == "default":
            existing += subpopulation.sets
            break
    sets = {(inner.name, inner.get("mode")): inner for inner in existing}

    for old_key in list(module.params):
        parameter = legacy.modern_parameter(module.name, old_key)
        if not parameter:
            continue
        value = module.get(old_key)
        del module.params[old_key]
        if not value:
            continue

        set_type, label, key = parameter
        if (set_type, label) not in sets:
            new_set = Group(set_type, {"mode": label} if set_type in legacy.SETS_BY_MODE else {})
            module.sets.append(new_set)
            sets[set_type, label] = new_set

        stated = sets[set_type, label].params.setdefault(key, value)
        if stated != value:
            raise ValueError(
                f"{module.name}.{old_key} is {value}, but {key} of {label} is {stated}. "
                "They are the same setting, so remove one."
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
            if key in _OLD_SCENARIO_SWITCHES or not switches.flag(key):
                del switches.params[key]
