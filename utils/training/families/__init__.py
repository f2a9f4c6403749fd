"""Every family of the suite."""

from ..family import Family
from . import (
    contractions,
    convolutions,
    irregular,
    learning,
    maps,
    matmuls,
    micro_compute,
    micro_memory,
    movement,
    random_programs,
    reductions,
    scientific,
    stencils,
)

_MODULES = (
    *(micro_memory, micro_compute, maps, reductions, matmuls, contractions),
    *(convolutions, stencils, movement, irregular, learning, scientific),
)

FAMILIES = [
    *(item for module in _MODULES for item in vars(module).values() if isinstance(item, Family)),
    *random_programs.PROGRAMS,
]
