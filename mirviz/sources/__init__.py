"""Open any input: detect its language, and make the source for that language."""

from dataclasses import replace

from mirviz import files
from mirviz.llvm.run import flags
from mirviz.passes import with_allocator
from mirviz.sources.inputs import Input, Options, Unused
from mirviz.sources.languages import Language, expect_known_language, expect_text, language_of
from mirviz.sources.mir_file import MirFile
from mirviz.sources.run_line import as_run_line_compiles
from mirviz.sources.source import ALLOCATION, FunctionEntry, Source

__all__ = [
    "ALLOCATION",
    "FunctionEntry",
    "Input",
    "Language",
    "Options",
    "Source",
    "Unused",
    "language_of",
    "open_source",
]


def open_source(origin: Input, options: Options | None = None, data: bytes | None = None) -> Source:
    """Open code or a log; `project.runs.open_run` also opens workspaces. `data` is the input, if it has been read."""
    data = origin.read() if data is None else data
    expect_text(origin.name, data)
    options, compiled, code = options or Options(), origin, data
    if options.run is not None:
        compiled, options = as_run_line_compiles(origin, options, data)
        code = compiled.data or data
    language = language_of(compiled.name, code)
    expect_known_language(compiled.name, code, language)
    if options.allocator and options.passes is None and language is not Language.MIR:
        options = replace(options, passes=with_allocator((), options.allocator))
    chosen = options
    notes: tuple[Unused, ...] = ()
    if language.needs_clang:
        from mirviz.sources.source_flags import choose_flags  # late, for the reason given in `_source`

        chosen, language, notes = choose_flags(compiled, options, language)
    source = _source(compiled, chosen, language, code)
    source.input = origin
    source.language = language
    source.chosen_flags, source.flag_notes = chosen.flags, notes
    source.given_options = options
    source.given_text = data if language is not Language.LOG and b"RUN:" in data else b""
    return source


def _source(origin: Input, options: Options, language: Language, data: bytes) -> Source:
    # Logs and programs are imported when they are met, which saves a command on a .mir file a quarter of its start.
    if language is Language.LOG:
        from mirviz.sources.log_file import LogFile

        return LogFile(origin, options, data)
    runs_llc = options.run is not None or any(map(flags.chooses_passes, options.flags))
    if language is Language.MIR and (options.passes is not None or not runs_llc):
        return MirFile(origin, options, files.decode(data))
    from mirviz.sources.program import open_program

    return open_program(origin, options, language, data)
