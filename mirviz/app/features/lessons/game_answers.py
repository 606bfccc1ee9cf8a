"""Let the colouring game answer a question: keep its moves, write its result as the answer, and resume it later."""

from collections.abc import Callable

from mirviz.app.features.allocator.actions import YOUR_TURN
from mirviz.app.features.allocator.coloring_game import GameSession
from mirviz.app.shell.window import Window
from mirviz.lessons.game_moves import moves_of, replay
from mirviz.lessons.progress import Progress
from mirviz.lessons.questions.colouring import ColouringQuestion, answer_of


class GameAnswers:
    def __init__(self, window: Window, answered: Callable[[], None]) -> None:
        self._window, self._session, self._answered = window, window.session, answered
        self._progress: Progress | None = None
        self._game: GameSession | None = None
        self._turn = window.commands.named(YOUR_TURN)
        self._turn.triggered.connect(self._toggled)

    def follow(self, progress: Progress | None) -> None:
        """Follow the games on the current page, if it asks for a colouring, and go on with an unfinished one."""
        is_asked = progress and isinstance(progress.page.question, ColouringQuestion)
        self._progress, self._game = progress if is_asked else None, None
        if self._progress and self._progress.games.get(self._progress.page.key) and not self._turn.isChecked():
            self._turn.trigger()

    def _toggled(self) -> None:
        progress = self._progress
        if progress and self._turn.isChecked():
            self._game = self._session.findChildren(GameSession)[-1]
            if moves := progress.games.get(progress.page.key):
                self._game.play(lambda game: replay(game, moves))
            self._game.changed.connect(self._moved)
        elif progress:  # the student has given the game up, perhaps to start afresh
            progress.games.pop(progress.page.key, None)
            self._session.lesson_changed.emit()

    def _moved(self) -> None:
        if (progress := self._progress) and self._game:
            game, key = self._game.game, progress.page.key
            progress.games[key] = () if game.outcome else moves_of(game)
            if game.outcome:
                progress.answers[key] = answer_of(self._session.steps[self._game.index])
                self._answered()
            self._session.lesson_changed.emit()
