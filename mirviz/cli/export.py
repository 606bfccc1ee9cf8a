"""`mirviz export`: write a picture, slides or a web page."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from mirviz.cli.options import (
    function_option,
    input_named,
    ir_option,
    output_named,
    pipeline_options,
    print_unused,
    write_output,
)
from mirviz.draw.theme import THEMES
from mirviz.draw.views import VIEWS
from mirviz.errors import MirvizError, printable
from mirviz.export import FORMATS, Figure, export, format_of
from mirviz.export.apply_options import may_show_decisions, needs_decisions, step_range
from mirviz.export.figure import ARRANGEMENTS, OVERLAY_NAMES, PAGE_KINDS
from mirviz.export.runs import with_runs
from mirviz.lessons.folder import is_lesson_or_course
from mirviz.output_file import Protected
from mirviz.project.failures.jobs import verdict_on
from mirviz.project.input_files import input_files
from mirviz.project.pass_reasons import with_reasons_to_draw
from mirviz.project.project import Project
from mirviz.sources import Language, Options, Source
from mirviz.timeline.step import INPUT
from mirviz.timeline.step_names import step_label
from mirviz.view.viewpoint import LAYOUTS, Viewpoint


@click.command("export")
@click.argument("file")
@click.option("-o", "--output", metavar="OUT", required=True, help="An .svg, .pdf, .png, .dot or .html file, or -.")
@click.option("--format", type=click.Choice(list(FORMATS)), help="The format, where OUT's extension does not say it.")
@click.option("--view", metavar="A,B", help=f"One or more of {', '.join(VIEWS)}.  [default: cfg]")
@function_option
@click.option("--step", metavar="PASS[:N]", help="The state after this pass, or input, or last; A..B for a range.")
@click.option("--decision", metavar="N", help="An allocator's Nth decision, from 1; N..M for a range.")
@click.option("--args", metavar="A,B", help="Show a run on these arguments, as exec takes them; or generated, or none.")
@click.option("--position", metavar="N", help="The Nth instruction of that run, from 1; N..M for a range.")
@click.option("--overlays", metavar="A,B", help=f"Of {', '.join(OVERLAY_NAMES)}; or none.  [default: changes]")
@click.option("--exact/--no-exact", default=None, help="Show each line whole, rather than compact.")
@click.option("--listing/--no-listing", default=None, help="Show the blocks one under another.")
@click.option("--layout", type=click.Choice(LAYOUTS), help="dot gives Graphviz's own coordinates and splines.")
@click.option("--wrap", metavar="N", type=int, help="Wrap lines at N characters.")
@click.option("--select", metavar="PLACE", help="What is chosen, as by a click in the window; or none.")
@click.option("--search", metavar="TEXT", help="Light up what matches.")
@click.option("--state", metavar="NAME=JSON", multiple=True, help="A view's own setting, as the dialog copies it.")
@click.option("--blocks", metavar="A,B", help="Only these blocks, with stubs for the edges that leave; or all.")
@click.option("--loop", metavar="BLOCK", help="Only the innermost loop that holds this block.")
@click.option("--around", metavar="PLACE", help="Only a value's blocks, or a block and its neighbours.")
@click.option("--note", metavar="PLACE=TEXT", multiple=True, help="Add a note.")
@click.option("--highlight", metavar="PLACE", multiple=True, help="Add a highlight.")
@click.option("--arrow", metavar="PLACE=PLACE", multiple=True, help="Add an arrow from one to the other.")
@click.option("--label", metavar="BLOCK=TEXT", multiple=True, help="Give a block a title.")
@click.option("--fold", metavar="BLOCK", multiple=True, help="Show only a block's title.")
@click.option("--hide", metavar="PLACE", multiple=True, help="Leave an instruction out.")
@click.option("--before-after", is_flag=True, help="Put the code that the step began with beside its result.")
@click.option("--arrange", type=click.Choice(ARRANGEMENTS), help="How before and after stand.  [default: what fits]")
@click.option("--fold-unchanged/--no-fold-unchanged", default=None, help="Fold the lines with no change or mark.")
@click.option("--slides", is_flag=True, help="A page for each step that changes something; .html always has them.")
@click.option("--each", type=click.Choice(PAGE_KINDS), help="What gets a page: decisions if --step is an allocator.")
@click.option("--theme", type=click.Choice(THEMES), default=Figure.theme, show_default=True, help="print is grey.")
@click.option("--title", metavar="TEXT", help="A title other than the function and step.")
@click.option("--no-title", is_flag=True, help="Leave the title out.")
@click.option("--legend/--no-legend", default=True, help="Explain the colours and marks.  [default: legend]")
@click.option("--caption", metavar="TEXT", default="", help="Words under the picture.")
@click.option("--width", metavar="LENGTH", help="Fit a width such as 84mm, 3.3in, 240pt or 800px, wrapping lines.")
@click.option("--height", metavar="LENGTH", help="The greatest height; the picture is folded and shrunk to fit.")
@click.option("--scale", metavar="X", type=float, help="A PNG's size: 1 is as on screen.  [default: 2, or 300 dpi]")
@pipeline_options
@ir_option
def command(
    file: str, output: str, format: str | None, function: str | None, no_title: bool, options: Options, **choices: Any
) -> None:
    """Write a picture, a set of slides or a web page. No display is needed.

    A PLACE is a block (bb.1), an instruction (bb.1:0), an edge (bb.1-bb.2) or a value (%3). It is read at the
    figure's step; add @STEP to name it as it is at another. FILE may also be a lesson, or a folder of lessons,
    for a .html or .pdf file.
    """
    figure = Figure(**{**choices, "title": "" if no_title else choices["title"]})
    format = format or ("svg" if output == "-" else format_of(output))
    if is_lesson_or_course(Path(file)):
        from mirviz.lessons.reader import read_course
        from mirviz.lessons.slides import export_lessons

        if (
            function
            or options != Options()
            or replace(figure, theme=Figure.theme, title=None, slides=False) != Figure()
        ):
            raise click.UsageError("a lesson's pages say what they show, so only --theme and --title apply to it")
        lessons = read_course(Path(file))
        destination = output_named(output, (Path(name) for lesson in lessons for name in lesson.stamps))
        data, remarks = export_lessons(lessons, format, figure.title, figure.theme)
    else:
        project = Project(input_named(file))
        destination = output_named(output, _input_files(project, options))
        viewpoint = _starting_point(project, function, options, figure, format)
        data, remarks = export(*with_runs(figure, viewpoint, format, lambda: project.source(options)), format)
    write_output(destination, data)
    for remark in remarks:
        click.echo(printable(f"note: {remark}"), err=True)


def _input_files(project: Project, options: Options) -> Iterator[Protected]:
    """Yield the files that must not be replaced. The input is opened only if the output exists."""
    yield from input_files(project.source(options))


def _is_of_input_alone(figure: Figure) -> bool:
    """Return whether the figure needs no pass to run. Other views, and some overlays, look ahead to the allocation."""
    later = figure.slides or figure.compares or needs_decisions(figure) or figure.overlays or figure.args is not None
    plain = {"cfg", "phi-web"}.issuperset(figure.views) and figure.step in (None, INPUT)
    return plain and not later and not any("@" in word for word in figure.arguments())


def _with_llvm_decisions(source: Source, name: str, viewpoint: Viewpoint, is_required: bool) -> Viewpoint:
    from mirviz.project.greedy_decisions import with_greedy_decisions

    try:
        return replace(viewpoint, steps=with_greedy_decisions(source, name, viewpoint.steps))
    except MirvizError as error:
        if is_required:
            raise
        click.echo(printable(f"note: no decisions: {error.message}"), err=True)
        return viewpoint


def _starting_point(project: Project, function: str | None, options: Options, figure: Figure, format: str) -> Viewpoint:
    """Open and check the function, print notes on it, and return the viewpoint that the figure's options change."""
    # Unless the input is asked for by name, a compile is followed to its end, where it may fail.
    may_stop = figure.step == INPUT or project.source(options).language is Language.MIR
    timeline = project.timeline(options, function, may_stop and format != "html" and _is_of_input_alone(figure))
    opened, viewpoint = timeline.opened, timeline.viewpoint
    for error in opened.errors:
        click.echo(error.report, err=True)
    print_unused(opened.unused)
    if function is None and len(opened.entries) > 1 and not opened.saved:
        others = f"{project.input.name} has {len(opened.entries):,} functions"
        click.echo(printable(f"note: {others}; this is {opened.function}, and --function chooses another"), err=True)
    if function and len(alike := [each.title for each in opened.entries if each.is_named(function)]) > 1:
        title = next(each.title for each in opened.entries if each.name == opened.function)
        click.echo(printable(f"note: {len(alike)} functions have that name; this is {title}"), err=True)
    if may_show_decisions(figure, figure.slides or format == "html"):
        viewpoint = _with_llvm_decisions(project.source(options), opened.function, viewpoint, needs_decisions(figure))
    index = step_range(figure, viewpoint)[1]
    explained = with_reasons_to_draw(project.source(options), opened.function, viewpoint.steps, figure.views, index)
    viewpoint = replace(viewpoint, steps=explained)
    verdict = verdict_on(project, options, opened.language_to_recompile, viewpoint.steps)
    if verdict.index is None:
        return viewpoint
    steps = list(viewpoint.steps)
    steps[verdict.index] = replace(steps[verdict.index], problems=verdict.problems)
    if step_range(figure, viewpoint)[1] != verdict.index:
        label = step_label(steps, verdict.index)
        click.echo(printable(f"note: {opened.function} is broken from {label} on; --step {label} shows why"), err=True)
    return replace(viewpoint, steps=tuple(steps))
