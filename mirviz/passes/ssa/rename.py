"""The second half of SSA construction: give each def a name of its own, walking down the dominator tree.

Each variable has a stack of its names. A def pushes a new one, a use takes the top, and leaving a block pops what it
pushed. Under them all lies the variable's own name: the value of a parameter, and otherwise undefined.
"""

import re
from collections.abc import Iterable, Mapping

from mirviz.analysis.flow import flow
from mirviz.mir import Block, Operand, Site
from mirviz.passes.edit import Edit
from mirviz.timeline.decisions import Cell, DecisionKind, LineEdit
from mirviz.timeline.parameters import parameter_names
from mirviz.timeline.worksheet import Worksheet, WorksheetColumn
from mirviz.wording import counted, listed

_STALE = frozenset({"killed", "dead"})
_COLUMNS = (WorksheetColumn("count"), WorksheetColumn("stack, top last"))
_MOST_STACKED = 8


class Renamer:
    def __init__(self, edit: Edit, placed: Worksheet, phis: Mapping[int, list[Site]]) -> None:
        """Rename the variables that are the rows of `placed`. `phis` are those that `edit` has inserted."""
        function = self._function = edit.function
        self._edit, self._flow = edit, flow(function)
        self._sites = {block.number: [*phis.get(block.number, ()), *block.sites()] for block in function.blocks}
        self._phis = {
            number: [site for site in sites if site.instruction.is_phi] for number, sites in self._sites.items()
        }
        self._row = {row.label: index for index, row in enumerate(placed.rows)}
        self._parameters = set(parameter_names(function))
        self._stacks: dict[str, list[str]] = {variable: [] for variable in self._row}
        self._versions: dict[str, list[str]] = {variable: [] for variable in self._row}
        names = {operand.name for line in function.instructions() for operand in line.operands}
        self._taken = names | function.classes.keys()
        code = placed.code_after(len(placed.decisions))
        self.sheet = Worksheet(
            code, title="renaming", heading="variable", rows=placed.rows, columns=_COLUMNS, has_tree=True
        )
        text = (
            "Walk down the dominator tree with a stack of names for each variable. A def pushes a new name, and a use "
            "takes the one on top. A parameter starts with its own name"
        )
        self.sheet.fill(DecisionKind.START, text, cells=self._cells(self._row))
        self._walk()
        # A parameter arrives under its own name, and that is the value which later steps must follow.
        edit.lineage |= {old: tuple(new) for old, new in self._versions.items() if old not in self._parameters}
        count = counted(sum(map(len, phis.values())), "new PHI")
        self.sheet.fill(DecisionKind.DONE, f"Every name now has one def: this is SSA form, with {count}")

    def _walk(self) -> None:
        function, shape = self._function, self._flow
        rank = {number: index for index, number in enumerate(function.by_number)}
        roots = [shape.entry, *(number for number in rank if number not in shape.reachable)]
        # A block comes up twice: to be entered, and then with the variables that it pushed.
        work: list[tuple[int, list[str] | None]] = [(number, None) for number in reversed(roots)]
        while work:
            number, pushed = work.pop()
            block = function.by_number[number]
            if pushed is not None:
                self._leave(block, pushed)
                continue
            work.append((number, self._enter(block)))
            children = sorted(shape.dominated.get(number, ()), key=rank.__getitem__, reverse=True)
            work += ((child, None) for child in children)

    def _enter(self, block: Block) -> list[str]:
        parent = self._flow.immediate_dominators.get(block.number)
        if parent is not None:
            text = f"Go down to {block.name}, which starts with the names that its parent bb.{parent} ended with"
        elif block.number == self._flow.entry:
            text = f"Begin at the root, {block.name}"
        else:
            text = f"No path reaches {block.name}, so it starts with no names"
        self.sheet.fill(DecisionKind.ENTER, text, [block.name], [block.id])
        lines = (site for site in self._sites[block.number] if not site.instruction.is_debug)
        pushed = [variable for site in lines for variable in self._rename(site)]
        for successor in self._flow.successors[block.number]:
            for phi in self._phis[successor]:
                self._fill_arm(phi, block)
        return pushed

    def _rename(self, site: Site) -> list[str]:
        """Rename an instruction's uses and then its defs, and return the variables that it assigns."""
        line = self._edit[site]
        named = [(index, operand) for index, operand in enumerate(line.operands) if operand.name in self._row]
        uses = [(index, operand) for index, operand in named if not operand.is_def and not line.is_phi]
        texts = {index: self._use(operand) for index, operand in uses}
        read = list(dict.fromkeys(operand.name for _, operand in uses))
        parts = [f"reads {listed(map(self._top_text, read))}"] if read else []
        assigned = []
        for index, operand in named:
            if operand.is_def:
                # The header does not list the new register, so even a def that LLVM prints bare must have its class.
                register_class = self._edit.register_class(operand.name)
                texts[index] = operand.respell(self._push(operand.name), register_class=register_class, drop=_STALE)
                assigned.append(operand.name)
        if not texts:
            return []
        parts += [f"defines {listed(self._stacks[name][-1] for name in assigned)}"] if assigned else []
        new, change = line.with_operands(texts), " and ".join(parts)
        is_new = site.id >= self._function.next_id
        self._edit.replace(site, new, None if is_new or new is line else f"now {change}")
        what = f"The PHI for {line.operands[0].name}" if line.is_phi else f"`{line.text}`"
        text = f"{what} {change}" + ", which goes on the stack" * (len(assigned) == 1)
        edits = [LineEdit(site.id, new.text)]
        self.sheet.fill(DecisionKind.RENAME, text, [*assigned, *read], [site.id], self._cells(assigned), edits)
        return assigned

    def _fill_arm(self, phi: Site, source: Block) -> None:
        line = self._edit[phi]
        for arm, (value, number) in enumerate(phi.instruction.arms):
            if number == source.number and value.name in self._row:
                line = line.with_operands({1 + 2 * arm: self._use(value)})
                self._edit.replace(phi, line, None)
                text = (
                    f"On the way from {source.name}, the PHI in bb.{phi.at.block} takes {self._top_text(value.name)}"
                    + ", the top of its stack" * bool(self._stacks[value.name])
                )
                edits = [LineEdit(phi.id, line.text)]
                self.sheet.fill(DecisionKind.PHI_ARM, text, [value.name], [source.id, phi.id], edits=edits)

    def _leave(self, block: Block, pushed: list[str]) -> None:
        if popped := [self._stacks[variable].pop() for variable in pushed]:
            text = f"Leave {block.name} and pop {listed(popped)}: its defs reach no block that it does not dominate"
            self.sheet.fill(DecisionKind.LEAVE, text, [block.name], [block.id], self._cells(dict.fromkeys(pushed)))

    def _use(self, operand: Operand) -> str:
        if stack := self._stacks[operand.name]:
            return operand.respell(stack[-1], drop=_STALE)
        if operand.name in self._parameters:
            return operand.respell(drop=_STALE)
        return operand.respell(register_class=self._edit.register_class(operand.name), add={"undef"}, drop=_STALE)

    def _top_text(self, variable: str) -> str:
        if stack := self._stacks[variable]:
            return f"{stack[-1]} for {variable}"
        return f"the parameter {variable}" if variable in self._parameters else f"an undefined {variable}"

    def _push(self, variable: str) -> str:
        versions, register_class = self._versions[variable], self._edit.register_class(variable)
        if variable[1].isdecimal():
            name = self._edit.new_register(register_class)
        else:
            # `t11` would not tell t1 from t, and books keep `r1` for a machine register.
            stem = variable + "_" * bool(re.search(r"\d$|^%r$", variable))
            while (name := f"{stem}{len(versions) + 1}") in self._taken:
                stem += "_"
            self._taken.add(name)
            if register_class:
                self._edit.set_class(name, register_class)
        versions.append(name)
        self._stacks[variable].append(name)
        return name

    def _cells(self, variables: Iterable[str]) -> list[Cell]:
        cells = []
        for variable in variables:
            row, stack = self._row[variable], self._stacks[variable]
            under = ("…",) if stack[_MOST_STACKED:] else (variable,) * (variable in self._parameters)
            cells.append(Cell(row, 0, (str(len(self._versions[variable])),)))
            cells.append(Cell(row, 1, (*under, *stack[-_MOST_STACKED:])))
        return cells
