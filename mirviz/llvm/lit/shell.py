"""Parse a RUN: line into pipelines of commands. Only quoting, pipes, redirections, `&&`, `||` and `;` are known."""

import re
import shlex
from dataclasses import dataclass, field

from mirviz.errors import MirvizError

_TOKEN = re.compile(
    r"""\s*+(?:(?P<joint>&&|\|\||[|;])|(?P<merge>2>&1|1?>&2)|(?P<redirect>[12&]?>>?|<)"""
    r"""|(?P<word>(?:'[^']*+'|"(?:\\.|[^"\\])*+"|\\.|[^\s|&;<>'"\\])++)|(?P<other>\S))"""
)


@dataclass
class ShellCommand:
    words: list[str] = field(default_factory=list)
    #: Each operator with its file, in order. `2>&1` and `>&2` have no file.
    redirects: list[tuple[str, str]] = field(default_factory=list)
    #: The `not` and `--crash` words before the program.
    negations: list[str] = field(default_factory=list)

    @property
    def program(self) -> str:
        """The tool's name, without a release such as `-22`."""
        return "llc" if self.words[0] == "%llc_dwarf" else re.sub(r"-\d+$", "", self.words[0])


@dataclass
class ShellPipeline:
    #: `&&`, `||` or `;`, which says whether it runs after the pipeline before it.
    joint: str
    commands: list[ShellCommand]


def parse_pipelines(line: str) -> list[ShellPipeline]:
    command = ShellCommand()
    pipelines = [ShellPipeline(";", [command])]
    tokens = _TOKEN.finditer(line.rstrip())
    for token in tokens:
        if token["other"] or "\0" in token[0]:
            raise MirvizError(f"the line cannot be read from column {token.end()}")
        if token["merge"]:
            command.redirects.append((token["merge"].removeprefix("1"), ""))
        elif token["redirect"]:
            if not (file := next(tokens, None)) or not file["word"] or "\0" in file[0]:
                raise MirvizError(f"no file follows '{token['redirect']}'")
            command.redirects.append((token["redirect"].removeprefix("1"), _unquoted(file["word"])))
        elif token["word"]:
            word = _unquoted(token["word"])
            negates = not command.words and (word == "not" or (word == "--crash" and command.negations))
            (command.negations if negates else command.words).append(word)
        else:
            command = ShellCommand()
            if token["joint"] == "|":
                pipelines[-1].commands.append(command)
            else:
                pipelines.append(ShellPipeline(token["joint"], [command]))
    pipelines = [each for each in pipelines if each != ShellPipeline(";", [ShellCommand()])]
    if not all(command.words for pipeline in pipelines for command in pipeline.commands):
        raise MirvizError("a command is missing beside '|', '&&' or 'not'")
    return pipelines


def _unquoted(word: str) -> str:
    return "".join(shlex.split(word)) if re.search(r"""['"\\]""", word) else word
