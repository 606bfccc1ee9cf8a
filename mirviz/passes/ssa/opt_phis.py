"""Remove PHIs that carry one value, and cycles of PHIs that nothing else reads, by LLVM's rules exactly.

    %1 = COPY %0
    %2 = PHI %0, %bb.0, %1, %bb.1, %2, %bb.2    =>    every use of %2 reads %0

Like LLVM it goes through the blocks once, looks through one full copy of a virtual register but not two, and gives up
on reaching the 16th PHI of a web.
"""

from mirviz.analysis.defs_uses import values
from mirviz.mir import Function, Site
from mirviz.passes.edit import Edit, Outcome
from mirviz.passes.ssa.merge_registers import MergingEdit, require_ssa
from mirviz.semantics.copies import is_full_virtual_copy
from mirviz.timeline.step import EventKind

WEB_LIMIT = 16


def optimize_phis(function: Function) -> Outcome:
    if not function.has_phis:
        return Edit(function).finish()
    require_ssa(function, "opt-phis")
    edit = MergingEdit(function)
    webs = _PhiWebs(edit)
    for phi in function.sites():
        if not phi.instruction.is_phi or not phi.instruction.defs or edit.is_removed(phi):
            continue
        result = phi.instruction.defs[0].name
        web: dict[int, Site] = {}
        cycle: dict[int, Site] = {}
        sources: dict[str, Site] = {}
        obstacle = webs.find_sources(phi, web, sources)
        if sources and not obstacle:
            [(value, definition)] = sources.items()
            if function.classes.get(result) == "_":
                obstacle = f"{result} is generic, and LLVM merges only registers that have a class"
            if obstacle := obstacle or edit.class_conflict(result, value):
                edit.leave(phi, f"every arm holds {value}, but {obstacle}", [definition])
                continue
            through = f" through a web of {len(web)} PHIs" if len(web) > 1 else ""
            because = f"every arm holds {value}{through}, so {result} is {value}{webs.merge(result, value)}"
            edit.remove(phi, because, EventKind.PHI_REMOVED, [definition, *_others(web, phi)])
        elif webs.is_dead(phi, cycle):
            for member in cycle.values():
                edit.remove(member, _why_dead(member, cycle), EventKind.PHI_REMOVED, _others(cycle, member))
        else:
            edit.leave(phi, obstacle or "no value enters its web, yet its result is read", sources.values())
    return edit.finish()


def _others(web: dict[int, Site], phi: Site) -> list[Site]:
    return [member for member in web.values() if member.id != phi.id]


def _why_dead(phi: Site, cycle: dict[int, Site]) -> str:
    if len(cycle) == 1:
        return f"no other instruction reads {phi.instruction.defs[0].name}"
    names = ", ".join(member.instruction.defs[0].name for member in cycle.values())
    return f"dead cycle: {names} are read only by each other's PHIs"


class _PhiWebs:
    """The two searches, over the function as the pass has left it so far. Neither goes deeper than the limit."""

    def __init__(self, edit: MergingEdit) -> None:
        self._edit = edit
        self._values = values(edit.function)
        self._uses: dict[str, list[Site]] = {}

    def merge(self, old: str, new: str) -> str:
        self._uses_of(new).extend(self._uses_of(old))
        return self._edit.merge(old, new)

    def find_sources(self, phi: Site, web: dict[int, Site], sources: dict[str, Site]) -> str | None:
        """Gather the PHIs behind this one and the values that feed them. Return why they are not one value."""
        if phi.id in web:
            return None
        web[phi.id] = phi
        if len(web) == WEB_LIMIT:
            return f"its web has {WEB_LIMIT} PHIs or more, and LLVM looks no further"
        for arm in phi.instruction.operands[1::2]:
            register = self._edit.survivor(arm.name)
            register = self._copied_from(register) or register
            definition = self._definition(register)
            if definition is None:
                return f"nothing defines {register}"
            if definition.instruction.is_phi:
                if obstacle := self.find_sources(definition, web, sources):
                    return obstacle
                continue
            sources[register] = definition
            if len(sources) > 1:
                return self._why_different(*sources)
        return None

    def is_dead(self, phi: Site, cycle: dict[int, Site]) -> bool:
        if phi.id in cycle:
            return True
        cycle[phi.id] = phi
        if len(cycle) == WEB_LIMIT or not phi.instruction.defs:
            return False
        readers = (use for use in self._uses_of(phi.instruction.defs[0].name) if not self._edit.is_removed(use))
        return all(use.instruction.is_phi and self.is_dead(use, cycle) for use in readers)

    def _uses_of(self, register: str) -> list[Site]:
        if register not in self._uses:
            self._uses[register] = list(self._values.uses.get(register, ()))
        return self._uses[register]

    def _definition(self, register: str) -> Site | None:
        site = self._values.only_def(register) if register.startswith("%") else None
        return site if site and not self._edit.is_removed(site) else None

    def _copied_from(self, register: str) -> str | None:
        site = self._definition(register)
        if not site or not is_full_virtual_copy(site.instruction):
            return None
        return self._edit.survivor(site.instruction.operands[1].name)

    def _why_different(self, a: str, b: str) -> str:
        if shared := [register for register in self._copy_chain(a) if register in self._copy_chain(b)]:
            return f"{a} and {b} both hold {shared[0]}, but LLVM looks through only one COPY"
        return f"it merges different values, {a} and {b}"

    def _copy_chain(self, register: str) -> list[str]:
        chain = [register]
        while len(chain) < WEB_LIMIT and (source := self._copied_from(chain[-1])):
            chain.append(source)
        return chain
