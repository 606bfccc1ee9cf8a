"""Find the files that belong to an input, and replace a .mir file by its result only if that loses nothing."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.ir.module import unquote
from mirviz.llvm.run.compiler import Compiler
from mirviz.llvm.run.flags import triple_for
from mirviz.llvm.run.tools import find
from mirviz.mir.printer import print_function, print_module
from mirviz.mir.reader import Module
from mirviz.output_file import OutputFile, Protected, digest_of, is_same_file
from mirviz.sources.compile_database import find_entry
from mirviz.sources.inputs import Input, Options
from mirviz.sources.languages import Language
from mirviz.sources.source import Source
from mirviz.sources.source_text import candidate_paths

_COMMENT = re.compile(r'"[^"\n]*"|((?:(?<!\S)#(?!\d)|;).*)')
_WRITTEN_BY_LLC = re.compile(r"; (?:ModuleID|preds) =|; Function Attrs:")
# The printer spells these lines in its own way, with the same meaning.
_RESPELLED = re.compile(r"---|\.\.\.|---\||body:\|[-+]?|(?:successors|liveins):[-\w%$.,:()]*|\}")
_PREREQUISITE = re.compile(r"(?:\\ |[^\s])+")
_ASSEMBLER_INPUT = re.compile(r'(?i)\.inc(?:bin|lude)(?:[ \t]|\\09)*+\\22([^"\n]{1,4096}?)\\22')
_ESCAPE = re.compile(r"\\(?=[ #])|\$(?=\$)")


def given_files(origin: Input, options: Options) -> Iterator[Protected]:
    """Yield the input, and the programs and files that the options name."""
    yield from origin.identities
    yield AssemblerInputs(origin)
    yield from filter(None, [options.allocator_file])
    for word in (*options.flags, options.llc, options.clang):
        if word:
            yield from map(Path, (word, word.partition("=")[2], word.removeprefix("@")))


def input_files(source: Source) -> Iterator[Protected]:
    """Yield the given files, the source files that the code names, and its headers."""
    yield from given_files(source.input, source.options)
    if source.language.needs_clang and not source.is_workspace:
        yield IncludedFiles(source.input, source.options, source.language)
        return
    with suppress(MirvizError):  # an input that does not compile names no files
        for file in source.for_functions().debug_info.files:
            yield from candidate_paths(file.name, [file], source.input.folder)


@dataclass(frozen=True)
class AssemblerInputs:
    """The files that an input's inline assembly reads with `.incbin` or `.include`."""

    origin: Input
    folder: Path = field(default_factory=Path.cwd)

    def __call__(self) -> Iterator[Path]:
        with suppress(MirvizError):
            file = self.folder / self.origin.name
            if self.origin.data or file.is_file():  # a pipe cannot be read twice
                yield from _assembler_inputs(self.origin.data or files.read_bytes(file), (self.folder, file.parent))


def _assembler_inputs(code: bytes, folders: Sequence[Path]) -> Iterator[Path]:
    for name in _ASSEMBLER_INPUT.findall(files.decode(code)) if _mentions_directive(code) else ():
        yield from (folder / unquote(f'"{name}"') for folder in folders)


def _mentions_directive(code: bytes) -> bool:
    return re.search(rb"(?i)\.inc(?:bin|lude)", code) is not None


@dataclass(frozen=True)
class IncludedFiles:
    """The files that a C or C++ input includes or embeds, and its compile database. Listing them runs clang."""

    origin: Input
    options: Options
    language: Language
    #: The working directory that the input's name and flags are relative to. A script may leave it.
    folder: Path = field(default_factory=Path.cwd)

    def __call__(self) -> Iterator[Path]:
        origin, options = self.origin, self.options
        target = [f"--target={triple_for(options.target)}"] if options.target else []
        file = self.folder / origin.name
        flags = (*target, f"-working-directory={self.folder}", f"-I{file.parent}", *options.flags)
        with suppress(MirvizError):
            if entry := find_entry(file):
                yield entry.database
        with suppress(MirvizError):
            listed = _PREREQUISITE.findall(self._output(*flags, "-M", "-MG"))
            yield from (included := [self.folder / _ESCAPE.sub("", name) for name in listed])
            texts = chain([origin.data or b""], (files.read_bytes(each) for each in included if each.is_file()))
            if any(map(_mentions_directive, texts)):  # macros may put the directive together, so only the IR shows it
                searched = re.findall(r"(?m)(?:^|,)-I[\n,]?([^\n,]+)", "\n".join(flags))
                ir = self._output(*flags, "-O0", "-emit-llvm").encode(errors="replace")
                yield from _assembler_inputs(ir, [self.folder / each for each in (".", *searched)])

    def _output(self, *flags: str) -> str:
        clang, file = find("clang", self.options.clang), str(self.folder / self.origin.name)
        with Compiler(clang, self.language, flags, file, self.origin.data).run() as run:
            run.wait()  # the output counts even if clang reports an error
        return run.output


def is_own_mir_file(source: Source, path: Path) -> bool:
    """Return whether `path` is the input, and that is a .mir file."""
    is_mir = source.language is Language.MIR and not source.is_workspace
    is_input = any(is_same_file(path, each) for each in source.input.identities)
    return is_mir and is_input and path.resolve().suffix.lower() == ".mir"


def replace_own_mir_file(source: Source, path: Path, original: bytes, result: str, changed: Sequence[str]) -> None:
    """Write `result` over the input, which was read as `original`, unless more than the `changed` code is lost."""
    text = files.decode(original)
    if lost := _first_lost_line(text, result, source, changed):
        message = "is the input, and replacing it would lose this line; choose another name"
        raise MirvizError(message, str(path), lost, 1, text.split("\n")[lost - 1])
    OutputFile(path, (), digest_of(original)).write(result.encode())


def _first_lost_line(text: str, result: str, source: Source, changed: Sequence[str]) -> int | None:
    """Return the first line that printing the module omits, or whose comment or function the result lacks."""
    before, after = (Module(each, source.input.name, source.options.target) for each in (text, result))
    printed = Counter(map(_without_spaces, print_module(before, before.functions()).split("\n")))
    comments = Counter(_comments(result))
    lost = []
    for number, line in enumerate(text.split("\n"), 1):
        printed[bare := _without_spaces(line)] -= 1
        comments.subtract(own := _comments(line))
        if (bare and printed[bare] < 0 and not _RESPELLED.fullmatch(bare)) or any(comments[each] < 0 for each in own):
            return number
    for name in before.names:
        if name not in after.names or (
            name not in changed and print_function(before.function(name)) != print_function(after.function(name))
        ):
            lost.append(before.line(name))
    return min(lost, default=None)


def _without_spaces(line: str) -> str:
    return "".join(line.split())


def _comments(text: str) -> list[str]:
    return [_without_spaces(each) for each in _COMMENT.findall(text) if each and not _WRITTEN_BY_LLC.match(each)]
