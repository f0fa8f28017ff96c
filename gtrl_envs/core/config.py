"""Parameters, each declared once with its default, range, meaning and origin.

The checks, `gtrl list` and the manual's tables all derive from these declarations.
"""

import dataclasses
import hashlib
import math
import reprlib
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple, Self, dataclass_transform

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_envs.errors import unknown

Reader = Callable[[Any], Any]


class Unused(ValueError):
    """A parameter was set that would have no effect."""

    def __str__(self) -> str:
        return "{} has no effect {}".format(*self.args)


class Parameter(NamedTuple):
    default: Any
    allowed: str
    read: Reader
    doc: str
    origin: str
    variable: tuple[str, ...] = ()


def custom(
    default: Any,
    allowed: str,
    read: Reader,
    doc: str,
    origin: str = "",
    variable: tuple[str, ...] = (),
) -> Any:
    """A parameter that `read` checks and brings to its stored form.

    `read` refuses a value by raising ValueError or TypeError, whose text, if any, is passed on.
    It must accept its own results. A default of `None` makes `None` valid.
    """
    parameter = Parameter(default, allowed, read, doc, origin, variable)
    return dataclasses.field(default=default, metadata={"parameter": parameter})


def within(interval: str) -> Reader:
    """A reader of numbers in an interval written like "(0, 1]"."""
    low, high = map(float, interval[1:-1].split(","))

    def read(value: Any) -> float:
        if isinstance(value, bool) or not isinstance(value, Real):
            raise TypeError
        number = float(value)
        above = number >= low if interval[0] == "[" else number > low
        below = number <= high if interval[-1] == "]" else number < high
        if not (above and below):
            raise ValueError
        return number

    return read


def between(low: int, high: int) -> Reader:
    """A reader of whole numbers from `low` to `high`. It takes 1e6 for a million."""

    def read(value: Any) -> int:
        number = within(f"[{low}, {high}]")(value)
        if not isinstance(value, Integral) and number != math.floor(number):
            raise ValueError
        return int(value)

    return read


def real(default: float | None, interval: str, doc: str, origin: str = "") -> Any:
    """A parameter that is a number, in an interval written like "(0, 1]"."""
    return custom(default, f"a number in {interval}", within(interval), doc, origin)


def whole(default: int | None, low: int, high: int, doc: str, origin: str = "") -> Any:
    """A parameter that is a whole number from `low` to `high`."""
    allowed = f"a whole number from {low:,} to {high:,}"
    return custom(default, allowed, between(low, high), doc, origin)


def read_flag(value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError
    return bool(value)


def flag(default: bool, doc: str, origin: str = "") -> Any:
    """A parameter that is true or false."""
    return custom(default, "true or false", read_flag, doc, origin)


def choice(default: str, options: Sequence[str], doc: str, origin: str = "") -> Any:
    """A parameter that is one of these words."""

    def read(value: Any) -> str:
        if not isinstance(value, str) or value not in options:
            raise ValueError
        return value

    return custom(default, f"one of {', '.join(options)}", read, doc, origin)


def checked(name: str, value: Any, allowed: str, read: Reader) -> Any:
    """`read(value)`, or an error that names the field, the value and what is allowed."""
    try:
        return read(value)
    except (TypeError, ValueError, OverflowError) as error:
        cause = f": {error}" if str(error) else ""
        raise ValueError(f"{name} must be {allowed}, got {reprlib.repr(value)}{cause}") from None


def count(name: str, value: Any, high: int) -> int:
    """Check an argument that counts something, from 1 to `high`."""
    return int(checked(name, value, f"a whole number from 1 to {high:,}", between(1, high)))


def table(
    name: str, value: Any, shape: tuple[int, ...], low: Any, high: Any, *, integers: bool = False
) -> Floats:
    """Check an array of numbers, such as a `reset` option, against a shape and closed bounds."""

    def read(value: Any) -> Floats:
        array = np.array(value, dtype=float)
        if array.shape != shape:
            raise ValueError(f"its shape is {array.shape}")
        if not np.all((low <= array) & (array <= high)) or (integers and np.any(array % 1)):
            raise ValueError
        return array

    kind = "whole numbers" if integers else "numbers"
    return checked(name, value, f"{kind} from {low} to {high} of shape {shape}", read)  # type: ignore[no-any-return]


@dataclass_transform(frozen_default=True, kw_only_default=True)
@dataclasses.dataclass(frozen=True, eq=False)
class Config:
    """Frozen, keyword-only parameters. Two are equal, and hash alike, when their values are."""

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    aliases: ClassVar[Mapping[str, str]] = {}

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, kw_only=True, eq=False)(cls)
        for field in dataclasses.fields(cls):
            if "parameter" not in field.metadata:
                raise TypeError(f"declare {field.name} with real, whole, flag, choice or custom")

    def __post_init__(self) -> None:
        for name, parameter in self.parameters().items():
            value = getattr(self, name)
            if value is not None or parameter.default is not None:
                value = checked(name, value, parameter.allowed, parameter.read)
                object.__setattr__(self, name, value)
        self.check()

    def check(self) -> None:
        """Raise ValueError for values that are valid alone but not together."""

    @classmethod
    @cache
    def parameters(cls) -> Mapping[str, Parameter]:
        fields = dataclasses.fields(cls)
        return {field.name: field.metadata["parameter"] for field in fields}

    def unused(self) -> Mapping[str, str]:
        """The parameters that the others leave with no effect, each with the reason.

        A user who sets one is refused, as in "rewire has no effect unless network='ws'".
        """
        return {}

    @classmethod
    def variable(cls) -> tuple[str, ...]:
        """The parameters that a game's `vary` may name."""
        return cls.parameters()["vary"].variable if "vary" in cls.parameters() else ()

    @classmethod
    def of(cls, preset: str | None = None, **values: Any) -> Self:
        """Build from users' keywords, over a preset if one is named."""
        return cls._built({}, preset, values)

    def replace(self, **values: Any) -> Self:
        return self._built(self.values(), values.pop("preset", None), values)

    @classmethod
    def _built(
        cls, start: Mapping[str, Any], preset: str | None, values: Mapping[str, Any]
    ) -> Self:
        if preset not in (None, "default", *cls.presets):
            raise unknown("preset", preset, ["default", *cls.presets])
        parameters, given = cls.parameters(), {}
        for name, value in values.items():
            if name not in parameters and name not in cls.aliases:
                raise unknown(
                    "parameter", name, [*parameters, *(["preset"] if cls.presets else [])]
                )
            if cls.aliases.get(name) in values:
                raise ValueError(f"{name} is another name for {cls.aliases[name]}; give only one")
            given[cls.aliases.get(name, name)] = value
        usual = {k: parameters[k].default for each in cls.presets.values() for k in each}
        start = {**start, **{**cls.presets, "default": usual}.get(str(preset), {})}
        config = cls(**start | given)
        for name, reason in config._idle().items():
            if name not in given:
                continue
            before = describe(start.get(name, parameters[name].default))
            # To repeat a value is harmless, unless it was meant to undo a preset or the past.
            if describe(getattr(config, name)) != before or (start and cls._heeds(name, given)):
                raise Unused(name, reason)
        return config

    @classmethod
    def _heeds(cls, name: str, values: Mapping[str, Any]) -> bool:
        """Whether a parameter has an effect where only these values are set."""
        try:
            return name not in cls(**values)._idle()
        except ValueError:
            return False

    def _idle(self) -> dict[str, str]:
        drawn = [name for name in getattr(self, "vary", None) or () if name in self.variable()]
        return {**self.unused(), **dict.fromkeys(drawn, "while it varies")}

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.parameters()}

    def describe(self) -> dict[str, Any]:
        """The values in JSON's types. Large ones, such as a map or a graph, become digests."""
        return {name: describe(value) for name, value in self.values().items()}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.describe() == other.describe()

    def __hash__(self) -> int:
        return hash(repr(self.describe()))


def describe(value: Any) -> Any:
    if hasattr(value, "describe"):
        return value.describe()
    if isinstance(value, np.ndarray):
        if value.size <= 256:
            return value.tolist()
        return f"array {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()[:16]}"
    if isinstance(value, Mapping):
        return {key: describe(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [describe(item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(f"{type(value).__name__} needs a describe() method to serve as a parameter")


MAX_CYCLES = 10**9


def max_cycles(default: int | None, origin: str = "") -> Any:
    """The time limit, which every game declares."""
    return whole(default, 1, MAX_CYCLES, "Rounds before the episode is truncated.", origin)
