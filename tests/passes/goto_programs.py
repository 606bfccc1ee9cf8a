"""Seeded exercises that jump anywhere, so with irreducible loops and unreachable blocks, and slow facts about them."""

import random
from typing import NamedTuple

from tests.support.reading import read_function

VARIABLES = ("%a", "%b", "%c", "%t1", "%a1")


class Statement(NamedTuple):
    text: str
    block: int
    uses: tuple = ()
    defs: tuple = ()
    target: int | None = None
    goes_on: bool = True


class Program:
    """Each jump uses up fuel, so every run ends. `%fuel` and what is read before it is set are parameters."""

    def __init__(self, seed):
        chance = random.Random(seed)
        self.last, self.statements = chance.randint(1, 8), []
        for block in range(self.last):
            for _ in range(chance.randint(1, 3)):
                result, one, other = (chance.choice(VARIABLES) for _ in range(3))
                forms = (
                    (f"COPY {one}", (one,)),
                    (f"SUB {one}, {other}", (one, other)),
                    (f"CONST {seed % 7 + block}", ()),
                )
                text, uses = chance.choices(forms, (3, 3, 1))[0]
                self._add(f"{result} = {text}", block, uses, (result,))
            ending, target = chance.random(), chance.randint(0, self.last)
            if ending < 0.5:
                self._add("%fuel = SUB %fuel, 1", block, ("%fuel",), ("%fuel",))
                self._add(f"BGTZ %fuel, %bb.{target}", block, ("%fuel",), target=target)
            elif ending < 0.7:
                one, other, target = *chance.sample(VARIABLES, 2), chance.randint(block + 1, self.last)
                self._add(f"BLT {one}, {other}, %bb.{target}", block, (one, other), target=target)
            if ending < 0.7 and chance.random() < 0.25:
                target = chance.randint(block + 1, self.last)
                self._add(f"JMP %bb.{target}", block, target=target, goes_on=False)
        returned = tuple(chance.sample(VARIABLES, 3))
        self._add(f"RET {', '.join(returned)}", self.last, returned, goes_on=False)
        self.blocks = [[i for i, each in enumerate(self.statements) if each.block == n] for n in range(self.last + 1)]
        self.text = "".join(
            f"bb.{number}:\n" + "".join(f"  {self.statements[i].text}\n" for i in block)
            for number, block in enumerate(self.blocks)
        )
        self.function = read_function(self.text)

    def _add(self, *fields, **named):
        self.statements.append(Statement(*fields, **named))

    def after(self, index):
        statement = self.statements[index]
        return [index + 1] * statement.goes_on + (
            [] if statement.target is None else [self.blocks[statement.target][0]]
        )

    def live_before(self, index):
        """A variable is live if some path reads it before writing it."""

        def is_read(variable):
            work = [index]
            for at in work:
                if variable in self.statements[at].uses:
                    return True
                if variable not in self.statements[at].defs:
                    work += [later for later in self.after(at) if later not in work]
            return False

        return set(filter(is_read, (*VARIABLES, "%fuel")))

    def successors(self, block):
        reached = (later for index in self.blocks[block] for later in self.after(index))
        return {
            self.statements[later].block for later in reached if later == self.blocks[self.statements[later].block][0]
        }

    def reachable(self, without=None):
        work = [0] * (without != 0)
        for block in work:
            work += [later for later in self.successors(block) if later not in work and later != without]
        return set(work)

    def dominated_by(self, block):
        return self.reachable() - self.reachable(without=block)

    def frontier(self, block):
        dominated = self.dominated_by(block)
        return {later for each in dominated for later in self.successors(each)} - (dominated - {block})

    def iterated_frontier(self, variable):
        assigning, found = {each.block for each in self.statements if variable in each.defs}, set()
        while (more := {join for block in assigning | found for join in self.frontier(block)}) != found:
            found = more
        return found
