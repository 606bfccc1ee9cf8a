"""Put a function into SSA form, as Cytron and others do: place PHIs at iterated dominance frontiers, then rename.

    bb.0:  %a = CONST 0                bb.0:  %a1 = CONST 0
    bb.1:                        =>    bb.1:  %a2 = PHI %a1, %bb.0, %a3, %bb.1
           %a = ADD %a, 1                     %a3 = ADD %a2, 1

The pruned form leaves out each PHI whose variable is not live at the join. The minimal form keeps those too.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial

from mirviz.analysis.dominance import dominance_frontiers
from mirviz.analysis.flow import flow
from mirviz.analysis.liveness import liveness
from mirviz.mir import At, Block, Function, Site, build
from mirviz.passes.edit import Edit, Outcome, Refusal
from mirviz.passes.lowering.emit import drop_from_debug_lines, spell_def, update_property
from mirviz.passes.lowering.preconditions import require_plain_code
from mirviz.passes.ssa.rename import Renamer
from mirviz.passes.worksheets import alphabetical, set_text, with_worksheets
from mirviz.semantics.accesses import virtual_accesses
from mirviz.semantics.control import side_exits
from mirviz.timeline.decisions import Cell, DecisionKind, LineEdit
from mirviz.timeline.notes import Note
from mirviz.timeline.step import Event, EventKind
from mirviz.timeline.worksheet import Worksheet, WorksheetColumn, WorksheetRow
from mirviz.wording import listed

_ASSIGNED, _WORK, _PLACED, _LEFT_OUT = range(4)
_COLUMNS = tuple(map(WorksheetColumn, ("assigned in", "worklist", "PHI in", "not live in")))


def construct_ssa(given: Function, prune: bool = True) -> Outcome:
    require_plain_code(given)
    assignments = _assignments(given)
    function, added = _with_plain_entry(given) if assignments else (given, ())
    edit = Edit(function)
    update_property(edit, "isSSA", True)
    if not assignments:
        return replace(edit.finish(), notes=(Note("Each variable already has one def, which dominates its uses."),))
    for variable in assignments:
        drop_from_debug_lines(edit, variable)
    placer = _PhiPlacer(edit, assignments, prune)
    if placer.phis:
        update_property(edit, "noPhis", False)
    renamer = Renamer(edit, placer.sheet, placer.phis)
    outcome = edit.finish()
    return with_worksheets(replace(outcome, events=(*added, *outcome.events)), [placer.sheet, renamer.sheet])


construct_minimal_ssa = partial(construct_ssa, prune=False)


def _assignments(function: Function) -> dict[str, list[Site]]:
    """Return the defs of each variable that is to be renamed. In an exercise that is all of them, as in books."""
    defs: dict[str, list[Site]] = defaultdict(list)
    for site in function.sites():
        for write in virtual_accesses(site.instruction, function.target).writes:
            if site.instruction.operands[write.operand or 0].subregister:
                raise Refusal(f"it writes only a part of {write.name}, and a def in SSA form writes all of it", site)
            if not write.certain:
                raise Refusal(f"it is predicated, so it may leave the old value of {write.name}", site)
            defs[write.name].append(site)
    on_entry = liveness(function).live_in(function.blocks[0].number)
    variables = [name for name, sites in defs.items() if len(sites) > 1 or name in on_entry]
    found = {
        name: defs[name] for name in sorted(defs if variables and function.is_exercise else variables, key=alphabetical)
    }
    for name, sites in found.items():
        for site in sites:
            if any(side.position <= site.at.position for side in side_exits(function).get(site.at.block, ())):
                raise Refusal(f"control can leave its block before it assigns {name}, and no PHI can tell that", site)
    return found


def _with_plain_entry(function: Function) -> tuple[Function, tuple[Event, ...]]:
    """Add an entry block if branches lead to the present one, whose PHIs would have no arm for the way in."""
    old = function.blocks[0]
    if not flow(function).predecessors[old.number]:
        return function, ()
    new = Block(max(function.by_number) + 1, function.next_id, successors=(old.number,), live_ins=old.live_ins)
    because = f"a branch leads back to {old.name}, so its PHIs need this block for their first values"
    event = Event(EventKind.BLOCK_ADDED, At(new.number, 0), because, new.id)
    return replace(function, blocks=(new, *function.blocks), next_id=new.id + 1), (event,)


class _PhiPlacer:
    """Inserts a PHI for each variable at the iterated dominance frontier of the blocks that assign it."""

    def __init__(self, edit: Edit, assignments: Mapping[str, list[Site]], prune: bool) -> None:
        function = edit.function
        self._edit, self._prune, self._live_in = edit, prune, cache(liveness(function).live_in)
        #: The new PHIs of each block.
        self.phis: dict[int, list[Site]] = defaultdict(list)
        rows, columns = tuple(map(WorksheetRow, assignments)), _COLUMNS if prune else _COLUMNS[:_LEFT_OUT]
        self.sheet = Worksheet(
            function, title="placing PHIs", heading="variable", rows=rows, columns=columns, has_tree=True
        )
        text = (
            "Two values of a variable can meet at the dominance frontier of a block that assigns it. A PHI there is "
            "one more assignment, so that block's frontier is taken in turn"
        )
        self.sheet.fill(DecisionKind.START, text)
        for row, (variable, sites) in enumerate(assignments.items()):
            self._place(row, variable, sites)

    def _place(self, row: int, variable: str, sites: list[Site]) -> None:
        function, sheet = self._edit.function, self.sheet
        frontiers = dominance_frontiers(function)
        assigning = list(dict.fromkeys(site.at.block for site in sites))
        work = [block for block in assigning if block in frontiers]
        queued, met = set(work), {site.at.block for site in sites if site.instruction.is_phi}
        joins: dict[int, list[int]] = {_PLACED: [], _LEFT_OUT: []}
        text = f"{variable} is assigned in {listed(_names(assigning))}, where the worklist starts"
        cells = [Cell(row, _ASSIGNED, _names(assigning)), Cell(row, _WORK, _names(work))]
        sheet.fill(DecisionKind.VARIABLE, text, [variable], (site.id for site in sites), cells)
        while work:
            block = function.by_number[work.pop(0)]
            frontier = frontiers[block.number]
            taken = f"The frontier of {block.name} is {set_text(_names(frontier))}"
            if met.issuperset(frontier):
                text = f"{taken}, which adds nothing for {variable}"
                sheet.fill(DecisionKind.NO_CHANGE, text, [variable], [block.id], [Cell(row, _WORK, _names(work))])
            for join in (function.by_number[number] for number in frontier if number not in met):
                if self._prune and variable not in self._live_in(join.number):
                    kind, column, edits = DecisionKind.NO_PHI, _LEFT_OUT, []
                    text = f"{taken}, but {variable} is not live into {join.name}, so it needs no PHI there"
                else:
                    kind, column, edits = DecisionKind.PLACE_PHI, _PLACED, [self._insert(variable, block, join)]
                    text = f"{taken}, so {join.name} gets a PHI for {variable}"
                if join.number not in queued:
                    work.append(join.number)
                    text += f". {join.name} joins the worklist"
                queued.add(join.number)
                met.add(join.number)
                joins[column].append(join.number)
                cells = [Cell(row, _WORK, _names(work)), Cell(row, column, _names(joins[column]))]
                subjects = [block.id, join.id, *(edit.id for edit in edits)]
                sheet.fill(kind, text, [variable, join.name], subjects, cells, edits)

    def _insert(self, variable: str, block: Block, join: Block) -> LineEdit:
        edit = self._edit
        arms = (f"{variable}, %bb.{source}" for source in flow(edit.function).predecessors[join.number])
        line = build([spell_def(edit, variable)], "PHI", arms)
        because = f"values of {variable} meet here: {join.name} is in the dominance frontier of {block.name}"
        site = edit.insert(At(join.number, 0), line, because)
        self.phis[join.number].append(site)
        return LineEdit(site.id, line.text, (*join.ids, join.id)[0])


def _names(blocks: list[int]) -> tuple[str, ...]:
    return tuple(f"bb.{block}" for block in blocks)
