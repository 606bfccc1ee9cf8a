"""An edit for passes that remove an instruction and replace its virtual register with another.

The uses are rewritten once, at the end, so that merging thousands of registers into one takes linear time.
"""

from dataclasses import replace

from mirviz.analysis.defs_uses import values
from mirviz.analysis.union_find import root_of
from mirviz.mir import Function, Operand, Site
from mirviz.passes.edit import Edit, Outcome, Refusal
from mirviz.passes.header_fixups import without_stale_arguments


def require_ssa(function: Function, name: str) -> None:
    if function.in_ssa:
        return
    for register, sites in values(function).defs.items():
        if register.startswith("%") and len(sites) > 1:
            raise Refusal(f"{register} is defined again here, and {name} needs SSA form", sites[1])
    raise Refusal(f"{name} needs SSA form, and this function has left it")


class MergingEdit(Edit):
    def __init__(self, function: Function) -> None:
        super().__init__(function)
        self._merged: dict[str, str] = {}
        self._narrowed: dict[str, str] = {}

    def survivor(self, register: str) -> str:
        """Return the register that now stands for this one."""
        return root_of(self._merged, register)

    def class_conflict(self, old: str, new: str) -> str | None:
        """Return why no register class can serve both, if none can."""
        a, b = self._class(old), self._class(new)
        if not a or not b or self.function.target.common_subclass(a, b):
            return None
        classes = self.function.target.classes
        verdict = "have no common subclass" if a in classes and b in classes else "are not known to fit together"
        return f"the classes of {old} ({a}) and {new} ({b}) {verdict}"

    def merge(self, old: str, new: str) -> str:
        """Let `new` stand for `old`. Return a remark if the class of `new` had to narrow."""
        self._merged[old] = new
        a, b = self._class(old), self._class(new)
        common = self.function.target.common_subclass(a, b) if a and b else a
        if not common or common == b:
            return ""
        self._narrowed[new] = common
        return f", whose class narrows to {common}"

    def _class(self, register: str) -> str | None:
        return self._narrowed.get(register) or self.function.classes.get(register)

    def finish(self) -> Outcome:
        sites = list(self.function.sites())
        survivors = {self.survivor(old) for old in list(self._merged)}
        self.lineage.update((old, (self.survivor(old),)) for old in list(self._merged))
        if survivors:
            touched = survivors | self._merged.keys()
            for site in sites:
                if not self.is_removed(site) and any(operand.name in touched for operand in self[site].operands):
                    self._rewrite(site, touched)
            for register in survivors & self._narrowed.keys():
                self.set_class(register, self._narrowed[register])
        self._keep_classes([site for site in sites if self.is_removed(site)])
        return super().finish()

    def _rewrite(self, site: Site, touched: set[str]) -> None:
        texts, renamed = {}, {}
        for index, operand in enumerate(self[site].operands):
            if operand.name in touched:
                new = self.survivor(operand.name)
                spelled = operand.register_class and self._class(new)
                # The survivor lives longer than before, so its flags no longer hold.
                texts[index] = operand.respell(new, register_class=spelled, drop={"killed", "dead"})
                if new != operand.name:
                    renamed[operand.name] = f"{new} for {operand.name}"
        because = f"now reads {', '.join(renamed.values())}" if renamed else None
        self.replace(site, self[site].with_operands(texts), because)

    def _keep_classes(self, removed: list[Site]) -> None:
        """Spell a register's class again if only a removed line had it and another, such as a DBG_VALUE, names it."""
        spelled: dict[str, Operand] = {
            operand.name: operand
            for site in removed
            for operand in site.instruction.operands
            if operand.is_virtual
            and operand.register_class
            and (operand.type or operand.name not in self.header.classes)
        }
        for site in self.function.sites() if spelled else ():
            if not self.is_removed(site):
                for operand in self[site].operands:
                    if operand.register_class:
                        spelled.pop(operand.name, None)
        for site in self.function.sites() if spelled else ():
            for index, operand in enumerate(() if self.is_removed(site) else self[site].operands):
                if model := spelled.pop(operand.name, None):
                    text = replace(operand, type=model.type).respell(register_class=self._class(operand.name))
                    self.replace(site, self[site].with_operands({index: text}), None)
        self.header = without_stale_arguments(self.header, spelled)
