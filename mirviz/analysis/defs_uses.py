"""The defs and uses of each register, by name. Aliases and paths are not considered."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from mirviz.mir import Function, Site
from mirviz.mir.analyses import per_function
from mirviz.mir.function import PARAMETERS
from mirviz.mir.three_address.printer import shown_sentence
from mirviz.wording import listed


@dataclass(frozen=True)
class DefsAndUses:
    """An instruction is listed once for a register, however often it names it. Debug lines are not uses."""

    defs: Mapping[str, list[Site]]
    uses: Mapping[str, list[Site]]

    def only_def(self, register: str) -> Site | None:
        sites = self.defs.get(register, ())
        return sites[0] if len(sites) == 1 else None


@per_function
def values(function: Function) -> DefsAndUses:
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
    return DefsAndUses(dict(defs), dict(uses))


def parameters_note(function: Function) -> list[str]:
    """A misspelt name passes for a parameter, so they are named."""
    stated = function.header.values.get(PARAMETERS) or ()
    names = listed([name for name in function.parameters if name not in stated], 8)
    if names and function.is_three_address:
        return [shown_sentence(f"Read before they are set, and so parameters: {names}.", function)]
    advice = "Write each as `%a = INPUT`, and a misspelt name becomes an error."
    return [f"Read before any def, and so taken as given on entry: {names}. {advice}"] if names else []
