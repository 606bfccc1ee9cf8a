"""Move a computation that every arm of a branch makes into the block that branches.

    bb.0: Bcc ...                     bb.0: %2 = MADDWrrr %0, %1, $wzr
    bb.1: %2 = MADDWrrr %0, ...  =>         Bcc ...
    bb.2: %3 = MADDWrrr %0, ...       every use of %3 reads %2

That saves an instruction, but the result lives longer. So an address, and a move past a call, are worth it only on a
target that is rich in registers.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import islice

from mirviz.analysis.defs_uses import values
from mirviz.analysis.flow import Flow, flow
from mirviz.analysis.last_writes import storage
from mirviz.mir import At, Block, Function, Site
from mirviz.passes import Settings
from mirviz.passes.edit import Outcome
from mirviz.passes.ssa.computations import Computations
from mirviz.passes.ssa.merge_registers import MergingEdit, require_ssa
from mirviz.semantics.control import is_side_entry, side_exits
from mirviz.timeline.step import EventKind


def general_registers(function: Function) -> int:
    """Return how many general-purpose registers the target can allocate."""
    return len(function.target.allocation_order(function.target.general_class or "", function.triple))


def hoist(function: Function, settings: Settings) -> Outcome:
    require_ssa(function, "hoist")
    edit = MergingEdit(function)
    computations = Computations(edit)
    count = general_registers(function)
    rich = settings.register_rich or count >= settings.rich_threshold
    not_rich = f"the target is not register-rich ({count} general registers, fewer than {settings.rich_threshold})"
    shape = flow(function)
    for number in shape.order:
        branch = _Branch(function.by_number[number], shape, edit, computations)
        for group in branch.duplicates():
            everywhere = f"{'both' if len(group) == 2 else 'all'} arms of bb.{number} compute it"
            cost = branch.cost(group)
            place = f"{cost}, and {not_rich}" if cost and not rich else branch.place(group)
            if isinstance(place, str):
                edit.leave(group[0], f"{everywhere}, but {place}", group[1:])
                continue
            kept, to = place
            others = [member for member in group if member is not kept]
            branch.move(kept, to, f"{everywhere}; {cost}, but registers are plentiful" if cost else everywhere, others)
            for member in others:
                edit.remove(member, f"hoisted into bb.{number}, so {computations.merge(member, kept)}", related=[kept])
    return edit.finish()


class _Branch:
    """A block and its arms. An arm is the straight run of blocks that only one edge of the branch leads to."""

    def __init__(self, block: Block, shape: Flow, edit: MergingEdit, computations: Computations) -> None:
        self._block, self._edit, self._computations = block, edit, computations
        self._function, self._target = edit.function, edit.function.target
        self._flow = shape
        heads = sorted(self._flow.successors[block.number])
        is_branch = len(heads) > 1 and block.number not in side_exits(edit.function)
        self._arms = [list(self._arm(head)) for head in heads] if is_branch else []
        self._in_arms = {site.at.block for arm in self._arms for site in arm}
        self._hoisted: dict[int, At] = {}
        self._after_call: set[int] = set()
        for arm in self._arms:
            calls = (i for i, site in enumerate(arm) if self._target.opcode(site.instruction.opcode).call)
            self._after_call.update(site.id for site in arm[next(calls, len(arm)) :])

    def _arm(self, number: int) -> Iterator[Site]:
        while len(self._flow.predecessors[number]) == 1 and number != self._flow.entry:
            block = self._function.by_number[number]
            if is_side_entry(block):
                return
            if exits := side_exits(self._function).get(number):  # what follows one is not computed on every path
                yield from islice(block.sites(), exits[0].position)
                return
            yield from block.sites()
            if len(self._flow.successors[number]) != 1:
                return
            [number] = self._flow.successors[number]

    def duplicates(self) -> Iterator[list[Site]]:
        """Yield one instruction from each arm, all computing the same. Hoisting them may make their readers equal."""
        if not self._arms or not all(self._arms):
            return
        first, *others = ([site for site in arm if self._can_move(site)] for arm in self._arms)
        tables: list[dict[Hashable, list[Site]]] = [defaultdict(list) for _ in others]
        readers: dict[str, list[tuple[int, Site]]] = defaultdict(list)
        for index, arm in enumerate(others):
            for site in reversed(arm):
                tables[index][self._computations.key(site)].append(site)
                for register in self._computations.sources(site):
                    readers[register].append((index, site))
        for site in first:
            key = self._computations.key(site)
            for table in tables:
                while table[key] and not self._is_untouched(table[key][-1]):
                    table[key].pop()
            if not all(table[key] for table in tables):
                continue
            group = [site, *(table[key].pop() for table in tables)]
            yield group
            for result in (
                result for member in group if self._edit.is_removed(member) for result in member.instruction.defs
            ):
                for index, reader in readers.pop(result.name, ()):
                    tables[index][self._computations.key(reader)].append(reader)

    def _is_untouched(self, site: Site) -> bool:
        return site.id not in self._hoisted and not self._edit.is_removed(site)

    def _can_move(self, site: Site) -> bool:
        """Return whether an instruction is pure and names no physical register but dead flags and reserved ones."""
        instruction, steady = site.instruction, self._computations.reserved | self._target.constant
        return (
            self._computations.is_pure(site)
            and instruction.defs[0].is_virtual
            and all(use.is_virtual or use.name in steady for use in instruction.uses)
            and all(
                result.is_virtual
                or (result.name == self._target.flags_register and self._computations.is_unread(result, site))
                for result in instruction.defs
            )
        )

    def cost(self, group: list[Site]) -> str | None:
        """Return why this move suits only a register-rich target, if it does."""
        if any(
            self._is_address(result.name) for member in group for result in member.instruction.defs if result.is_virtual
        ):
            return "it is an address, which keeps a register busy until its load or store"
        if any(member.id in self._after_call for member in group):
            return "its result has to live across a call"
        return None

    def _is_address(self, register: str) -> bool:
        holders = [register]
        for holder in holders:
            for reader in values(self._function).uses.get(holder, ()):
                operands = reader.instruction.operands
                address = self._target.opcode(reader.instruction.opcode).address
                if any(operands[index].name == holder for index in address if index < len(operands)):
                    return True
                if reader.instruction.is_copy and operands[0].is_virtual and operands[0].name not in holders:
                    holders.append(operands[0].name)
        return False

    def place(self, group: list[Site]) -> tuple[Site, At] | str:
        """Return which to move and where to, or why none can move. One that reads a copy made in its arm cannot."""
        if conflict := next(filter(None, (self._computations.class_conflict(t, group[0]) for t in group[1:])), None):
            return conflict
        writers, inputs = self._computations.writers, self._computations.inputs(group[0])
        places = [self._above_compare]
        obstacle = "it overwrites the flags, and cannot be computed before they are set for the branch"
        if all(result.is_virtual for result in group[0].instruction.defs):
            places.append(self._above_branch)
            obstacle = "its operands are not ready before the branch"
        for to in filter(None, places):
            changed = [w for t in group if inputs and (w := writers.last(inputs, t.at)) != writers.last(inputs, to)]
            if changed:
                obstacle = self._computations.why_changed(group[0], changed[0])
            elif to.position not in self._block.bundled and (
                kept := next((t for t in group if self._is_ready(t, to)), None)
            ):
                return kept, to
        return obstacle

    @cached_property
    def _above_branch(self) -> At:
        terminators = (s.at for s in self._block.sites() if self._target.opcode(s.instruction.opcode).terminator)
        return next(terminators, self._computations.writers.end(self._block.number))

    @cached_property
    def _above_compare(self) -> At | None:
        """The last place before the branch at which the flags are dead."""
        at = self._above_branch
        writers, flags = self._computations.writers, self._target.flags_register or "$noreg"
        while any(writers.readers(flags, at)):
            if not (compare := writers.in_block(storage(self._target.units(flags)), at)):
                return None
            at = compare.at
        return at

    def _is_ready(self, site: Site, to: At) -> bool:
        for use in site.instruction.uses:
            made = values(self._function).only_def(self._edit.survivor(use.name)) if use.is_virtual else None
            if made and made.id in self._hoisted:
                if self._hoisted[made.id] > to:
                    return False
            elif made and (made.at.block in self._in_arms or (made.at.block == to.block and made.at >= to)):
                return False
        return True

    def move(self, site: Site, to: At, because: str, group: list[Site]) -> None:
        self._hoisted[site.id] = to
        operands = enumerate(self._edit[site].operands)
        texts = {index: operand.respell(drop={"killed"}) for index, operand in operands if "killed" in operand.flags}
        self._edit.replace(site, self._edit[site].with_operands(texts), None)
        self._edit.move(site, to, because, EventKind.HOISTED, group)
