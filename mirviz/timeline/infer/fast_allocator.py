"""Match the dumps around LLVM's fast allocator by walking each block as it does: from the bottom up.

It keeps the order of the code, deletes the copies that became identities, spills a value right after its def, and
reloads it after whatever took its register. So the register that each value is wanted in explains every line:

    %3 = COPY $edi                                     deleted, so %3 is in $edi
                          MOV32mr %stack.2, $edi       %3 outlives the block, so the slot is its own
    CMP32rr %3, %5        CMP32rr $edi, $esi
"""

from collections import Counter, defaultdict

from mirviz.mir import Function, Instruction, Operand
from mirviz.semantics.accesses import is_slot
from mirviz.timeline.infer.instruction_keys import keys_of
from mirviz.timeline.infer.match_instructions import Match
from mirviz.timeline.infer.renames import has_virtual_names, names_in

# LLVM looks at no more uses of a value than this before it assumes that one lies in another block.
_USES_LOOKED_AT = 8


class FastAllocation:
    """The match, registers and slots that are inferred from the dumps around the fast allocator."""

    def __init__(self, before: Function, after: Function) -> None:
        pairs = zip(before.blocks, after.blocks, strict=True)
        self.match = Match(before, after, {old.number: new.number for old, new in pairs}, {})
        #: The values that have a spill slot.
        self.displaced: set[str] = set()
        self._target = before.target
        self._old_names = names_in(before)
        self._registers: dict[str, dict[str, None]] = defaultdict(dict)
        self._owners: dict[str, str] = {}
        self._outliving = _may_outlive_block(before)
        # The walk's state: the register in which the code below reads each value, and the values that it reloads.
        self._wanted: dict[str, str] = {}
        self._reloaded: set[str] = set()

    def new_names(self) -> dict[str, tuple[str, ...]]:
        """Return each value's registers, from the top of the function down, and then its slot."""
        new_names = {value: tuple(reversed(registers)) for value, registers in self._registers.items()}
        return new_names | {value: (*new_names.get(value, ()), slot) for slot, value in self._owners.items()}

    def walk(self) -> bool:
        """Match every block. Return False if the code changed in a way that this allocator cannot have changed it."""
        old, new = self.match.old, self.match.new
        for a, b in reversed(self.match.blocks):
            self._wanted, self._reloaded = {}, set()
            olds = [i for i in a if not old.lines[i].is_debug]
            news = [j for j in b if not new.lines[j].is_debug]
            while True:
                copies, between = [], []
                while olds and old.lines[olds[-1]].is_copy:
                    copies.append(olds.pop())
                while news and (new.lines[news[-1]].is_copy or self._spill_code(news[-1])):
                    between.append(news.pop())
                between.reverse()
                self._match_copies(copies, between)
                if not olds or not news or old.lines[olds[-1]].opcode != new.lines[news[-1]].opcode:
                    self._match_spill_code(between, {})
                    break
                self._match_instruction(olds.pop(), news.pop(), between)
            if olds or news:
                return False
            self.match.align(a, b, lambda each: each.shape if each.opcode.startswith("DBG_") else "")
        return True

    def _spill_code(self, j: int) -> tuple[Operand, str] | None:
        """Return the register and the slot, if the line names a slot that is new."""
        line = self.match.new.lines[j]
        slot = next((name for name in keys_of(line).names if is_slot(name) and name not in self._old_names), None)
        register = next((operand for operand in line.operands if operand.is_physical), None) if slot else None
        return (register, slot) if register and slot else None

    def _match_copies(self, copies: list[int], between: list[int]) -> None:
        """Explain the end of `between` by a run of old copies, which come last first."""
        old, new = self.match.old, self.match.new
        above = Counter(old.lines[i].operands[0].name for i in copies)
        for i in copies:
            to, source = old.lines[i].operands[:2]
            register = to.name if to.is_physical else self._wanted.get(to.name)
            while between and (code := self._spill_code(between[-1])):
                if code[0].is_def:
                    # The reload of a value that a copy above defines is really for that copy's source, unless
                    # this copy takes the register away.
                    holder = self._holder(code[0].name)
                    taken = any(self._target.overlap(side.name, code[0].name) for side in (to, source))
                    if not holder or (above[holder] and not taken):
                        break
                    self._reload(holder, code[1])
                elif self._is_spill_of(to.name, register, code[0].name, code[1]):
                    register = code[0].name
                    self._record_slot_owner(to.name, code[1])
                else:
                    break
                between.pop()
            above[to.name] -= 1
            last = new.lines[between[-1]] if between and new.lines[between[-1]].is_copy else None
            if last and self._is_same_copy(old.lines[i], last, register, above[source.name] > 0):
                self._match_instruction(i, between.pop(), [])
                continue
            self._wanted.pop(to.name, None)
            if source.is_physical:
                register = source.name
            for side in (to, source):
                if register and side.is_virtual:
                    self._registers[side.name][register] = None
            if register and source.is_virtual:
                self._wanted[source.name] = register

    def _is_spill_of(self, value: str, register: str | None, stored: str, slot: str) -> bool:
        if slot in self._owners:
            return self._owners[slot] == value
        spilled = value in self._outliving or value in self._reloaded
        return spilled and value not in self.displaced and (not register or self._target.overlap(register, stored))

    def _is_same_copy(self, copy: Instruction, now: Instruction, register: str | None, made_above: bool) -> bool:
        """Return whether `now` is this copy. If not, this one was deleted, and `now` is one further up."""
        (to, source), (new_to, new_source) = copy.operands[:2], now.operands[:2]
        if not (self._target.overlap(register, new_to.name) if register else "dead" in new_to.flags):
            return False
        if held := source.name if source.is_physical else self._wanted.get(source.name):
            return self._target.overlap(held, new_source.name)
        if to.subregister or source.subregister or not made_above:
            return True
        # A source that dies here is given the result's register, if its class has it.
        facts = self._target.classes.get(self.match.before.classes.get(source.name, ""))
        return facts is not None and new_to.name not in facts.members

    def _match_instruction(self, i: int, j: int, below: list[int]) -> None:
        self.match.pair(i, j)
        operands = zip(self.match.old.lines[i].operands, self.match.new.lines[j].operands, strict=False)
        placed = [(was, now.name) for was, now in operands if was.is_virtual and now.is_physical]
        self._match_spill_code(below, {was.name: register for was, register in placed if was.is_def})
        for was, register in sorted(placed, key=lambda pair: pair[0].reads):
            self._registers[was.name][register] = None
            if was.reads:
                self._wanted[was.name] = register
            elif was.is_def:
                self._wanted.pop(was.name, None)

    def _match_spill_code(self, below: list[int], results: dict[str, str]) -> None:
        """Find the values of the spill code that follows an instruction with these results, or that opens a block."""
        for register, slot in filter(None, map(self._spill_code, reversed(below))):
            if register.is_def:
                if holder := self._holder(register.name):
                    self._reload(holder, slot)
            elif value := next((v for v, r in results.items() if self._target.overlap(r, register.name)), None):
                self._record_slot_owner(value, slot)

    def _holder(self, register: str) -> str | None:
        return next((value for value, held in self._wanted.items() if self._target.overlap(held, register)), None)

    def _reload(self, value: str, slot: str) -> None:
        del self._wanted[value]
        self._reloaded.add(value)
        self._record_slot_owner(value, slot)

    def _record_slot_owner(self, value: str, slot: str) -> None:
        if self._owners.setdefault(slot, value) == value:
            self.displaced.add(value)


def _may_outlive_block(function: Function) -> set[str]:
    """Return the values that several blocks name, and those with too many uses for LLVM to rule that out."""
    first_block: dict[str, int] = {}
    shared: set[str] = set()
    readers: Counter[str] = Counter()
    for block in function.blocks:
        for line in block.instructions:
            for operand in () if line.is_debug else line.operands:
                if operand.is_virtual and first_block.setdefault(operand.name, block.number) != block.number:
                    shared.add(operand.name)
            if block.successors and not line.is_debug:
                readers.update({use.name for use in line.uses if use.is_virtual})
    return shared | {name for name, count in readers.items() if count >= _USES_LOOKED_AT}


def match_fast_allocation(before: Function, after: Function) -> FastAllocation | None:
    """Match the two dumps, or return None if other passes lie between them or virtual registers are left."""
    if len(before.blocks) != len(after.blocks) or has_virtual_names(after):
        return None
    found = FastAllocation(before, after)
    return found if found.walk() else None
