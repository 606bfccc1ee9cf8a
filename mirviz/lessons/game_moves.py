"""Write the moves of an unfinished colouring game as plain data, and play them again."""

from mirviz.regalloc.color.coloring_game import ColoringGame
from mirviz.timeline.decisions import DecisionKind

#: Each is `push`, `merge`, `assign` or `spill`, and what it names.
Moves = tuple[tuple[str, ...], ...]


def moves_of(game: ColoringGame) -> Moves:
    moves: list[tuple[str, ...]] = []
    for decision in game.decisions:
        match decision.kind:
            case DecisionKind.SIMPLIFY | DecisionKind.POTENTIAL_SPILL:
                moves.append(("push", decision.values[0]))
            case DecisionKind.BRIGGS | DecisionKind.GEORGE | DecisionKind.PRECOLOUR:
                moves.append(("merge", *decision.values[:2]))
            case DecisionKind.SELECT | DecisionKind.SELECT_HINT:
                moves.append(("assign", decision.register or ""))
            case DecisionKind.SPILL:
                moves.append(("spill",))
    return tuple(moves)


def replay(game: ColoringGame, moves: Moves) -> None:
    """Play the moves. One that is illegal, as after the lesson was edited, raises `IllegalMove` and ends the replay."""
    for move in moves:
        match move:
            case ("push", value):
                game.push(value)
            case ("merge", value, other):
                game.merge(value, other)
            case ("assign", register):
                game.assign(register)
            case ("spill",):
                game.spill()
