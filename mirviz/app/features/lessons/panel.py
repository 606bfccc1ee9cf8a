"""The lesson's panel: the caption, the question with its answer, and the buttons that turn the pages."""

import re

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLabel, QLineEdit, QPushButton, QVBoxLayout, QWidget

from mirviz.app.features.lessons.player import LessonPlayer
from mirviz.app.shell.actions import button_for, handle_escape
from mirviz.app.shell.window import Window
from mirviz.app.widgets.controls import row_of, scrolling, set_label
from mirviz.app.widgets.style import plain_label
from mirviz.lessons.model import LessonPage
from mirviz.lessons.questions.colouring import ColouringQuestion
from mirviz.project.workspace.saved_lesson import MOST_ANSWER
from mirviz.wording import counted

NEXT, BACK, CLOSE = "Next page of the lesson", "Previous page of the lesson", "Close the lesson"
ANSWER = "Answer the question"
_NO_BREAK = "\N{NO-BREAK SPACE}"
_STYLE = "<style>td, th {{ padding-right: 14px; text-align: left }} p code, li code {{ color: {} }}</style>"
#: Code of up to so many characters is not broken across lines.
_SHORT_CODE = re.compile(r"<code>[^<]{1,26}</code>")


class _AnswerBox(QLineEdit):
    """Escape hands the keys back to the graph."""

    def __init__(self, graph: QWidget) -> None:
        super().__init__(maxLength=MOST_ANSWER)
        self._graph = graph

    def event(self, event: QEvent) -> bool:
        return (isinstance(event, QKeyEvent) and handle_escape(event, self._graph.setFocus)) or super().event(event)


class LessonPanel(QFrame):
    def __init__(self, window: Window, player: LessonPlayer) -> None:
        super().__init__()
        self._window, self._player = window, player
        self.title = plain_label(role="title", wrap=True)
        self.caption = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True, openExternalLinks=True)
        self.caption.setProperty("role", "prose")
        self.caption.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.LinksAccessibleByMouse
        )
        self.prompt, self.feedback = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True), plain_label(wrap=True)
        self.prompt.setProperty("role", "title")
        self.answer, self.solution = _AnswerBox(window.cfg.canvas), QPushButton("Show the solution")
        self.solution.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        commands, text = window.commands, QWidget()
        self.forward = button_for(commands, NEXT, "Next")

        lines = QVBoxLayout(text)
        lines.setContentsMargins(0, 0, 0, 0)
        for widget in (self.caption, self.prompt, self.answer, self.feedback, self.solution):
            lines.addWidget(widget)
        lines.addStretch()
        self._text = scrolling(text)
        column = QVBoxLayout(self)
        column.setContentsMargins(12, 8, 8, 6)
        column.addWidget(self.title)
        column.addWidget(self._text, 1)
        back, close = button_for(commands, BACK, "Back"), button_for(commands, CLOSE, "Close")
        column.addLayout(row_of(back, self.forward, None, close))

        player.page_shown.connect(self._show_page)
        player.ended.connect(self._show_no_lesson)
        player.answered.connect(self._show_answer)
        self.answer.textEdited.connect(self._edited)
        self.answer.returnPressed.connect(self._judge)
        self.solution.clicked.connect(player.show_solution)
        self._show_no_lesson()

    def _show_no_lesson(self) -> None:
        self.title.setText("No lesson is open")
        self.caption.setText("Choose one from Help ▸ Lessons, or open a .lesson file.")
        self.caption.show()
        for widget in (self.prompt, self.answer, self.feedback, self.solution):
            widget.hide()

    def _show_page(self) -> None:
        progress = self._player.progress
        assert progress
        page, count = progress.page, len(progress.lesson.pages)
        self.title.setText(f"{progress.lesson.title} · {progress.number + 1} of {count}")
        self._show_texts()
        self.caption.setVisible(bool(page.caption))
        self.forward.setText("Next lesson" if progress.number + 1 == count and self._player.can_turn(1) else "Next")
        for widget in (self.prompt, self.answer, self.feedback):
            widget.setVisible(page.question is not None)
        self.solution.setVisible(bool(page.question) and not (page.hides_solution or progress.shows_solution(page)))
        self._text.verticalScrollBar().setValue(0)
        self._window.cfg.canvas.setFocus()
        if question := page.question:
            self.answer.setPlaceholderText(question.in_its_notation(question.form))
            self._show_answer()

    def _show_texts(self) -> None:
        """Show the caption and the question, with their code in the theme's colour for values."""
        if not (progress := self._player.progress):
            return
        from mirviz.export.markdown import as_markdown, markdown_html  # imported late, to start the window sooner

        page, style = progress.page, _STYLE.format(self._window.session.theme["virtual"])
        prompt = page.question.in_its_notation(page.question.prompt) if page.question else ""
        marks = f" ({counted(page.marks, 'mark').replace(' ', _NO_BREAK)})" * page.hides_solution
        for label, text in ((self.caption, page.caption), (self.prompt, as_markdown(prompt) + marks)):
            label.setText(style + _SHORT_CODE.sub(lambda code: code[0].replace(" ", "&nbsp;"), markdown_html(text)))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self._show_texts()
        super().changeEvent(event)

    def _show_answer(self) -> None:
        progress = self._player.progress
        assert progress and progress.page.question
        question = progress.page.question
        self.answer.setText(question.in_its_notation(progress.answers.get(progress.page.key, "")))
        self._judge()

    def _edited(self, text: str) -> None:
        self._player.answer(text)
        set_label(self.feedback, "Press Return when it is complete.")

    def _judge(self) -> None:
        progress = self._player.progress
        assert progress and progress.page.question
        page, question = progress.page, progress.page.question
        text, role = _feedback(page, self.answer.text())
        if progress.shows_solution(page):
            solution = f"Solution: {question.in_its_notation(question.solution)}"
            text = f"{text}\n{solution}" if self.answer.text().strip() else solution
        set_label(self.feedback, text, role)
        if self.answer.hasFocus():
            QTimer.singleShot(0, self, lambda: self._text.ensureWidgetVisible(self.feedback, 0, 0))


def _feedback(page: LessonPage, answer: str) -> tuple[str, str]:
    """Return what the student is told of an answer, and the label's role."""
    assert page.question
    if not answer.strip():
        game = " Or press Q, and colour the graph move by move." * isinstance(page.question, ColouringQuestion)
        return f"Click the box or press Ctrl+Return, and type your answer.{game}", "muted"
    assessment = page.question.judge(answer)
    if not assessment.is_readable:
        return assessment.reason, "problem"
    if page.hides_solution:
        return "Answered. Your lecturer marks it: save your work with Ctrl+S, and hand that file in.", "muted"
    reason = assessment.reason * page.hints
    if assessment.share == 1:
        return f"✓ Right. {reason}", ""
    return (
        (f"Right, but it can be done more cheaply. {reason}", "")
        if assessment.share
        else (f"✕ No. {reason}", "problem")
    )
