import random
from textwrap import dedent

import pytest
from hypothesis import given, settings

from mirviz.passes import Settings
from mirviz.regalloc.color.coloring_game import ColoringGame, IllegalMove, Phase
from tests.regalloc.machine import execute, programs
from tests.regalloc.programs import step_after
from tests.support.reading import read_function

CHAIN = """
bb.0:
  %a = INPUT
  %b = INPUT
  %c = COPY %a
  RET %b, %c
"""


@pytest.fixture
def game():
    return ColoringGame(read_function(dedent(CHAIN)), Settings(registers=2))


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        (("push", "%b"), "%b has 2 neighbours, not fewer than 2 registers, .* %a and %c can still be pushed"),
        (("push", "%z"), "no value %z"),
        (("merge", "%a", "%b"), "no open copy"),
        (("assign", "$r0"), "once the graph is empty"),
        (("undo",), "no move"),
        (("score",), "not over"),
    ],
)
def test_an_illegal_move_is_refused_and_changes_nothing(game, move, reason):
    with pytest.raises(IllegalMove, match=reason):
        getattr(game, move[0])(*move[1:])
    assert len(game.decisions) == 1


def test_a_whole_game(game):
    assert game.hint().values == ("%c", "%a")
    for node in ("%a", "%b", "%c"):
        game.push(node)
    game.assign("$r1")
    assert game.top == "%b"
    with pytest.raises(IllegalMove, match=r"%b interferes with %c, already in \$r1"):
        game.assign("$r1")
    with pytest.raises(IllegalMove, match="cannot be in"):
        game.assign("$r7")
    with pytest.raises(IllegalMove, match="need not be spilled"):
        game.spill()
    game.assign("$r0")
    game.assign("$r1")
    assert game.phase is Phase.OVER
    game.undo()
    assert (game.top, game.state.registers) == ("%a", {"%c": "$r1", "%b": "$r0"})


def test_a_careless_choice_costs_a_copy():
    game = ColoringGame(read_function(dedent(CHAIN)), Settings(registers=3))
    for node in ("%a", "%b", "%c"):
        game.push(node)
    for register in ("$r0", "$r1", "$r2"):
        game.assign(register)
    assert (game.score().student.cost, game.score().allocator.cost) == (1, 0)


@given(programs())
@settings(max_examples=15)
def test_following_every_hint_gives_the_allocators_result(text):
    game = ColoringGame(step_after(text, "phi-elim,two-address,coalesce").function, Settings(registers=3))
    while game.phase is not Phase.OVER:
        hint, known = game.hint(), len(game.decisions)
        game.follow_hint()
        assert hint in game.decisions[known:]
    assert (
        game.outcome.function.blocks
        == step_after(text, "phi-elim,two-address,coalesce,color", registers=3).function.blocks
    )


@given(programs())
@settings(max_examples=15)
def test_any_legal_play_gives_correct_code(text):
    function, dice = step_after(text, "phi-elim,two-address").function, random.Random(0)
    game = ColoringGame(function, Settings(registers=3))
    while game.phase is not Phase.OVER:
        state = game.state
        moves = [(game.assign, f"$r{number}") for number in range(3)] + [(game.spill,)]
        if game.phase is Phase.SIMPLIFY:
            moves = [(game.push, node) for node in state.nodes] + [(game.merge, *copy[:2]) for copy in state.copies]
        dice.shuffle(moves)
        assert any(_is_accepted(*move) for move in moves)
    assert execute(game.outcome.function, {"$r2"}) == execute(function)


def _is_accepted(move, *arguments):
    try:
        move(*arguments)
    except IllegalMove:
        return False
    return True
