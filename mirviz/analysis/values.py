"""Where each register is named, as a def or as a use. Aliases and paths are not considered."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from mirviz.mir import Function, Site


@dataclass(frozen=True)
class Values:
    """An instruction is listed once for a register, however often it names it. Debug lines are not uses."""

    defs: Mapping[str, list[Site]]
    uses: Mapping[str, list[Site]]

    def only_def(self, register: str) -> Site | None:
        sites = self.defs.get(register, ())
        return sites[0] if len(sites) == 1 else None


@lru_cache(maxsize=8)
def values(function: Function) -> Values:
    defs: dict[str, list[Site]] = defaultdict(list)
    uses: dict[str, list[Site]] = defaultdict(list)
    for site in function.sites():
        if site.instruction.is_debug:
            continue
        for index, operands in ((defs, site.instruction.defs), (uses, site.instruction.uses)):
            for operand in operands:
                sites = index[operand.name]
                if not sites or sites[-1] is not site:
                    sites.append(site)
    return Values(dict(defs), dict(uses))
