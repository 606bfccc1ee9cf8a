"""Export lessons as one web page or as slides. A practice question is followed by its solution; homework is not."""

from collections.abc import Iterator, Sequence

from mirviz.export import Export, Figure, StoryPage, export_pages
from mirviz.export.markdown import as_markdown
from mirviz.lessons.hiding import PageView, page_view
from mirviz.lessons.model import TREE_PANEL, Lesson
from mirviz.lessons.questions.question import GRAPH_PANEL
from mirviz.timeline.worksheet import worksheets
from mirviz.wording import counted

#: The view of each panel that shows a picture. A page's other panels are left out.
_VIEWS = {
    GRAPH_PANEL: "interference",
    "Live ranges": "live-ranges",
    "PHI web": "phi-web",
    "Registers": "registers",
    "Schedule": "schedule",
    TREE_PANEL: "dominators",
}


def export_lessons(
    lessons: Sequence[Lesson], format: str, title: str | None = None, theme: str = Figure.theme
) -> Export:
    """Write lessons as `html` or `pdf`. Several begin with a page that lists them."""
    title = title or (lessons[0].path.resolve().parent.name.capitalize() if lessons[1:] else lessons[0].title)
    contents = "\n\n".join(as_markdown(lesson.title) for lesson in lessons)
    first = [StoryPage(None, (), title, contents)] if lessons[1:] else []
    return export_pages([*first, *(page for lesson in lessons for page in _pages(lesson))], format, title, theme)


def _pages(lesson: Lesson) -> Iterator[StoryPage]:
    for number, page in enumerate(lesson.pages, 1):
        title, question = f"{lesson.title} · {number} of {len(lesson.pages)}", page.question
        if not question:
            yield _story_page(page_view(page), title, page.caption)
            continue
        marks = f" ({counted(page.marks, 'mark')})" * page.hides_solution
        prompt = as_markdown(question.in_its_notation(question.prompt))
        yield _story_page(page_view(page), title, f"{page.caption}\n\n**Question{marks}.** {prompt}")
        if not page.hides_solution:
            solution = as_markdown(question.in_its_notation(question.solution))
            yield _story_page(page_view(page, shows_solution=True), title, f"{prompt}\n\n**Solution.** {solution}")


def _story_page(view: PageView, title: str, caption: str) -> StoryPage:
    viewpoint = view.timeline.viewpoint
    views = [_VIEWS[panel] for panel in view.panels if panel in _VIEWS]
    if worksheets(viewpoint.step.decisions):  # the panel of decisions then shows their table
        views = ["table" if each == _VIEWS[GRAPH_PANEL] else each for each in views]
    code = _VIEWS[GRAPH_PANEL] if viewpoint.function.is_bare_graph else "cfg"
    return StoryPage(viewpoint, tuple(dict.fromkeys((code, *views))), title, caption)
