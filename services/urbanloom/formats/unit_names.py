"""Units and pollutants as files spell them."""

import re
import unicodedata

# Each unit as Pint spells it, and a pattern of its spellings in lower case, without spaces,
# dots or underscores. Pint itself reads C as coulomb, F as farad and kt as kilotonne.
_DEGREES = r"(?:°|o|deg|degrees?|grad)?"
_VEHICLES_PER = r"(?:vehs?|vehicles|cars|kfz)(?:/|per)"
_PER_M3 = r"(?:[/-]?m3|/?m-3|/nm3|perm3|(?:/|per)cubicmet(?:er|re))"
_SPELLINGS = {
    "": r"|-+|\?|~|none|n/?a|nan|null|unknown|nounits?|unitless|unspecified",
    "1": r"1|0-1|fraction|dimensionless",
    "%": r"%|%rh|rh%|pct|percent(?:relativehumidity)?",
    "degC": rf"{_DEGREES}(?:c|celsius|celcius|centigrade)",
    "degF": rf"{_DEGREES}(?:f|fahrenheit)",
    "K": rf"{_DEGREES}(?:k|kelvins?)",
    "ng/m3": rf"(?:ng|nanograms?){_PER_M3}",
    "ug/m3": rf"(?:[uμ]g|mcg|microg|microgram(?:me)?s?){_PER_M3}",
    "mg/m3": rf"(?:mg|milligram(?:me)?s?){_PER_M3}",
    "pmol/mol": r"pptv?|pmol(?:/mol|mol-1)",
    "ppb": r"ppbv?|partsperbillion|nmol(?:/mol|mol-1)",
    "pphm": r"pphm|partsperhundredmillion",
    "ppm": r"ppmv?|partspermillion|[uμ]mol(?:/mol|mol-1)",
    "mol/mol": r"mol(?:/mol|mol-1)",
    "kg/kg": r"kg(?:/kg|kg-1)",
    "dB": r"db(?:a|\(a\))?|decibels?",
    "m": r"(?:m|meters?|metres?)(?:a?m?sl|agl|abovesealevel|ofwaterequivalent)?",
    "cm": r"cm",
    "mm": r"mm",
    "km": r"km",
    "ft": r"ft|foot|feet|internationalfoot",
    "survey_foot": r"ussurveyf(?:oo|ee)t|ftus|us-?ft|footus",
    "inch": r"in|inch|inches",
    "m/s": r"m/?s|m/sec|ms-1|mps",
    "km/h": r"km/?hr?|kmh-1|kph|kmph",
    "mile/h": r"mph|mp/h|mi/h",
    "knot": r"kn|kts?|knots?",
    "Pa": r"pa",
    "hPa": r"hpa|mb|mbar|millibars?",
    "kPa": r"kpa",
    "inHg": r"inhg",
    "W/m2": r"w/?m2|wm-2",
    "mm/h": r"mm/hr?|mmhr?-1|mmh",
    "inch/h": r"in(?:ch)?/hr?",
    "g/kg": r"g/?kg|gkg-1",
    "J/m2": r"j/?m2|jm-2",
    "J/cm2": r"j/?cm2|jcm-2",
    "kJ/m2": r"kj/?m2|kjm-2",
    "MJ/m2": r"mj/?m2|mjm-2",
    "W.h/m2": r"wh/?m2|whm-2",
    "kW.h/m2": r"kwh/?m2|kwhm-2",
    "degree": r"°|deg|degrees?|degreetrue|degreescompass",
    "hour-1": rf"{_VEHICLES_PER}(?:h|hr|hour)|vph",
    "day-1": rf"{_VEHICLES_PER}(?:d|day|24h)|vpd",
}
_UNITS = re.compile("|".join(f"({pattern})" for pattern in _SPELLINGS.values()))
_NAMES = list(_SPELLINGS)
_BRACKETS = re.compile(r"[\[(]([^\[\]()]*(?:\(A\))?)[])]")
_OF_TEMPERATURE = re.compile(
    r"temp|dew|heat|lst|^t(?:a|d|air|2m|min|max|mean|avg)?$|^(?:air|min|max|mean)$"
)
_FLOW = re.compile(
    r"(vehicles|cars|counts?|heavy|flow|volume)[\s_(\[]*(?:per[\s_]*|1?/)(hour|h|day|d)[)\]]?",
    re.IGNORECASE,
)
_DURATION = re.compile(
    r"(duration)[\s_(\[]+(?:in[\s_])?(hours|h|minutes|min|seconds|s)[)\]]?",
    re.IGNORECASE,
)
_MOST_WORDS = 4
# These units cannot be part of a name, so they count wherever they stand, as in no2_ppb_mean.
_PLAIN_UNIT = re.compile(
    r"[\s_]*(pp[bm]v?|pphm|[uµμmn]g[\s_/]?m-?[3³]|(?:°|deg)[\s_]?[cf]|fahrenheit)(?![a-z])",
    re.IGNORECASE,
)
_TEMPERATURE_LETTER = re.compile(
    r"(?:temp(?:erature)?|air_?t|dew_?p(?:oin)?t)(?P<ending>[\s_]?(?P<letter>[cf]))(?![a-z\d])",
    re.IGNORECASE,
)
# The F of FLUXNET's and ICOS's air temperature says that its gaps are filled. It is in Celsius.
_GAP_FILLED = "TA_F"
_FRACTION_OF_UNIT = re.compile(r"(?:(0[.,]0*1)|1/(10+)|tenths of) *(\D.*)", re.IGNORECASE)


def standard_name(unit: str) -> str:
    """A unit as Pint spells it, "" for none, or else the text as it came."""
    text = unit.strip()
    if _BRACKETS.fullmatch(text):
        text = text[1:-1]
    # Agencies add the method or the conditions, as in "ugm-3 (FIDAS)" or "ug m-3 as NO2".
    bare = re.sub(r"\s*\(.*\)$|(?<=[3³]) +[^\W\d]{2,}\b(?![-^*\d]).*", "", text)
    for candidate in (text, bare):
        name = _known(candidate)
        if name is not None:
            return name
    return text


def is_known_unit(text: str) -> bool:
    """Whether a text spells a real unit, and not "none" or a plain number."""
    return _known(text) not in (None, "", "1")


def usual_spelling(unit: str) -> str:
    """A unit of concentration as a report shows it."""
    return standard_name(unit).replace("ug/", "µg/").replace("/m3", "/m³")


def split_header(header: str) -> tuple[str, str]:
    """Split a column's header, such as "NO2 (ppb)", "no2_ppb" or "Wind in km/h".

    Returns:
        The name and the unit. The unit is "" where the header has none that is known.
    """
    if header == _GAP_FILLED:
        return header, ""

    flow = _FLOW.fullmatch(header)
    if flow:
        name, period = flow.groups()
        return name, f"vehicles/{period}"

    # Only after the word "duration" is "min" a unit.
    duration = _DURATION.fullmatch(header)
    if duration:
        name, unit = duration.groups()
        return name, unit.lower()

    return _unit_in_brackets(header) or _unit_at_end(header) or _unit_inside(header) or (header, "")


def _unit_in_brackets(header: str) -> tuple[str, str] | None:
    for bracket in reversed(list(_BRACKETS.finditer(header))):
        unit = bracket[1]
        _, whole_unit = split_fraction(unit)
        # "0.1 m" is more likely the height of a sensor than a unit.
        if is_known_unit(unit) or (is_known_unit(whole_unit) and whole_unit != "m"):
            name = header[: bracket.start()] + header[bracket.end() :]
            return name.strip(" _"), unit
    return None


def _unit_at_end(header: str) -> tuple[str, str] | None:
    gaps = list(re.finditer(r"(?:[\s_,.]+in)?[\s_,.]+|/(?=°|pp|[uµμ]g)", header))
    for gap in gaps[-_MOST_WORDS:]:
        name = header[: gap.start()]
        unit = header[gap.end() :]
        if not name or not is_known_unit(unit):
            continue
        # Station_F is a station, but temp_f is in Fahrenheit.
        if unit.lower() not in ("c", "f", "k") or _OF_TEMPERATURE.search(name.lower()):
            return name, unit
    return None


def _unit_inside(header: str) -> tuple[str, str] | None:
    unit = _PLAIN_UNIT.search(header)
    if unit:
        name = header[: unit.start()] + header[unit.end() :]
        return name or header, unit[1]

    temperature = _TEMPERATURE_LETTER.search(header)
    if temperature:
        name = header[: temperature.start("ending")] + header[temperature.end("ending") :]
        return name, temperature["letter"]
    return None


def split_fraction(unit: str) -> tuple[float, str]:
    """The fraction and the unit in "0.1 °C" or "1/10 mm". Any other text is a whole unit."""
    match = _FRACTION_OF_UNIT.fullmatch(unit.strip(" []()"))
    if not match:
        return 1, unit
    decimal, denominator, whole = match.groups()
    if decimal:
        return float(decimal.replace(",", ".")), whole
    return 1 / int(denominator or 10), whole


def in_brackets(header: str) -> list[str]:
    """The texts that a header has in round or square brackets."""
    return _BRACKETS.findall(header)


def _known(unit: str) -> str | None:
    """Pint's spelling of a unit in _SPELLINGS, or None for any other text."""
    plain = unicodedata.normalize("NFKC", unit).lower().replace("\u2212", "-")
    match = _UNITS.fullmatch(re.sub(r"[\s._·^*]", "", plain))
    return _NAMES[match.lastindex - 1] if match and match.lastindex else None


NOISE = "noise"
# The first that fits counts, so "nitrogen oxides as nitrogen dioxide" is not taken for NO2.
_POLLUTANTS = {
    "nox": r"\bnox|nitrogen oxides|oxides of nitrogen",
    "no2": r"no2|nitrogen dioxide|stickstoffdioxid|dioxyde d.azote",
    "pm2.5": r"pm.?2.?5",
    "pm10": r"pm.?10(?!\d)",
    "pm1": r"pm.?1(?!\d)",
    "o3": r"(?<![nsc])o3|ozon",
    "so2": r"so2|sul(?:ph|f)ur dioxide",
    "co2": r"\bco2|carbon dioxide",
    "co": r"\bco\b(?!-)|carbon monoxide",
    "no": r"^no$|^no (?=[\[(]|pp[bm]|[uμ]g)|nitric oxide|nitrogen monoxide",
    "nh3": r"\bnh3|ammonia",
    "h2s": r"\bh2s",
    "benzene": r"benzene|c6h6",
    NOISE: r"noise|lden|laeq|\bdba?\b",
}


def pollutant_in(*texts: str) -> str:
    """The first pollutant that any of these headers or cells names, or ""."""
    for text in texts:
        pollutants = pollutants_in(text)
        if pollutants:
            return pollutants[0]
    return ""


def pollutants_in(text: str) -> list[str]:
    """Every pollutant that a text names, such as ["no2"] for "Nitrogen dioxide"."""
    plain = unicodedata.normalize("NFKC", re.sub(r"</?sub>", "", text))
    plain = plain.lower().replace("_", " ").strip()
    return [pollutant for pollutant, pattern in _POLLUTANTS.items() if re.search(pattern, plain)]
