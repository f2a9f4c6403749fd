"""A family is one algorithm, with variants to choose among and problems to solve."""

import hashlib
import itertools
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .kernel import InvalidVariantError, Json, Kernel, Style
from .values import Problem

Build = Callable[..., None]
"""Fills in a `Kernel`, given a value for each knob by name."""

K, M = 2**10, 2**20


def digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]


def spell(settings: Mapping[str, Any]) -> str:
    """Returns, say, `block=32x8,items=2`."""
    return ",".join(
        f"{key}={'x'.join(map(str, value)) if isinstance(value, tuple) else value}"
        for key, value in settings.items()
    )


@dataclass
class Workload:
    """Kernels by name, and their launches by problem."""

    kernels: dict[str, str] = field(default_factory=dict)
    problems: dict[str, list[Json]] = field(default_factory=dict)

    def launches(self) -> list[Json]:
        return [launch for launches in self.problems.values() for launch in launches]

    def print_kernels(self) -> str:
        """Returns a module of the kernels that are launched."""
        names = dict.fromkeys(launch["kernel"] for launch in self.launches())
        modules = "".join(self.kernels[name] for name in names)
        return f"module attributes {{gpu.container_module}} {{\n{modules}}}\n"


@dataclass(frozen=True)
class Family:
    name: str
    """What follows a slash tells apart programs that count as one family."""
    group: str
    """Shared by near-duplicates, which cross-validation leaves out together."""
    build: Build
    knobs: Mapping[str, Sequence[Any]]
    problems: Sequence[Problem]
    small: Problem
    """A ragged problem that the CPU runs quickly, to check the kernels on."""
    style: Style
    variants: int
    """How many combinations of the knobs to draw."""

    def _instantiate(self, variant: Mapping[str, Any], problem: Problem) -> Kernel:
        kernel = Kernel(self.style, problem if self.style.static else None)
        self.build(kernel, **variant)
        return kernel

    def _draw_variants(self) -> Iterator[tuple[Mapping[str, Any], Kernel]]:
        """Yields the valid variants, in an order that is random but always the same."""
        variants = [
            dict(zip(self.knobs, values, strict=True))
            for values in itertools.product(*self.knobs.values())
        ]
        for variant in sorted(variants, key=lambda variant: digest([self.name, variant])):
            try:
                yield variant, self._instantiate(variant, self.small)
            except InvalidVariantError:
                continue

    def generate(self, small: bool = False) -> Workload:
        family = self.name.partition("/")[0]
        workload = Workload()
        for variant, kernel in itertools.islice(self._draw_variants(), self.variants):
            name = ""
            for problem in [self.small] if small else self.problems:
                if self.style.static:
                    kernel, name = self._instantiate(variant, problem), ""
                if (launch := kernel.describe_launch(problem)) is None:
                    continue
                if not name:
                    name, text = kernel.print(self.name.replace("/", "_"))
                    workload.kernels[name] = text
                label = f"{self.name}/{spell(problem)}"
                labels = {"family": family, "group": self.group, "problem": label}
                launches = workload.problems.setdefault(label, [])
                launch = {"kernel": name, **launch}
                # Variants that differ in their largest grid coincide on a small problem.
                if not any(launch.items() <= other.items() for other in launches):
                    launches.append({**labels, "variant": spell(variant), **launch})
        return workload


def family(
    group: str,
    sizes: str,
    problems: Sequence[int | tuple[int, ...]],
    *,
    small: int | tuple[int, ...],
    style: Style = Style(),  # noqa: B008 (frozen)
    variants: int = 20,
    **knobs: Sequence[Any],
) -> Callable[[Build], Family]:
    """Makes a family of a function. `sizes` names the numbers of each problem."""

    def name_sizes(values: int | tuple[int, ...]) -> Problem:
        numbers = values if isinstance(values, tuple) else (values,)
        return dict(zip(sizes.split(), numbers, strict=True))

    def decorate(build: Build) -> Family:
        named = [name_sizes(problem) for problem in problems]
        name = build.__name__
        return Family(name, group, build, knobs, named, name_sizes(small), style, variants)

    return decorate
