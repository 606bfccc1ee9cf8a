"""A .mir file as text: its IR, a document for each function, and the signatures that those imply."""

import re
import textwrap
from collections.abc import Callable, Collection
from copy import copy
from functools import cached_property

from mirviz.execute.outcome import NotRunnableError
from mirviz.ir.module import IrModule, unquote
from mirviz.ir.types import NAME
from mirviz.targets import Target, emulated
from mirviz.targets.hand_kept import expand_register_list

_IR = re.compile(r"^--- *\|.*\n((?:(?:[ \t].*)?\n)*)", re.MULTILINE)
_DOCUMENT = re.compile(r"^(?:---|\.\.\.).*\n?", re.MULTILINE)
_NAME = re.compile(r"""^name: *(?:'(.*)'|"(.*)"|(\S+))""", re.MULTILINE)
_RETURN = re.compile(r"^ +(?:RET\w*|RET_ReallyLR)\b(.*)", re.MULTILINE)
_VIRTUAL = re.compile(
    r"^ +(?!;|successors:)[^\"\n]*?%(?!(?:bb|stack|fixed-stack|ir|ir-block|const|jump-table|subreg)\.)\w", re.MULTILINE
)


class MirText:
    def __init__(self, text: str) -> None:
        found = _IR.search(text)
        self.ir = textwrap.dedent(found[1]) if found else ""
        documents = _DOCUMENT.split(text[found.end() :] if found else text)
        named = ((_NAME.search(document), document) for document in documents)
        #: Each function's document, without the lines that separate them.
        self.functions = {name[1] or name[2] or name[3]: document for name, document in named if name}

    @property
    def text(self) -> str:
        ir = f"--- |\n{textwrap.indent(self.ir, '  ')}\n...\n" if self.ir else ""
        return ir + "".join(f"---\n{document.rstrip()}\n...\n" for document in self.functions.values())

    @property
    def triple(self) -> str:
        return "".join(re.findall(r'^target triple = "(.*)"', self.ir, re.MULTILINE)[:1])

    def only(self, names: Collection[str] | None) -> "MirText":
        """Return the file with code for only these functions, and for those that cannot be left out."""
        if missing := [name for name in names or () if name not in self.functions]:
            raise NotRunnableError(f"the step has no function '{missing[0]}'")
        module, reduced = IrModule(self.ir), copy(self)
        kept = module.needed_with(self.functions if names is None else names)
        kept |= {name for name in self.functions if name.startswith("OUTLINED_FUNCTION_")}
        reduced.functions = {name: document for name, document in self.functions.items() if name in kept}
        reduced.ir = module.only(kept)
        return reduced

    def with_functions(self, change: Callable[[str], str]) -> "MirText":
        changed = copy(self)
        changed.functions = {name: change(document) for name, document in self.functions.items()}
        return changed

    @cached_property
    def module(self) -> IrModule:
        """Return the IR by which to call the functions.

        A test often has no IR, or only an empty `void` function. Such a function gets the signature that its live-in
        registers and its return instructions imply.
        """
        own, text = IrModule(self.ir), self.ir
        for name, document in self.functions.items():
            if self.has_placeholder(own, name):
                if function := own.functions.get(name):
                    text = text.replace(self.ir[slice(*function.span)], "")
                text += _implied_definition(name, document)
        return own if text == self.ir else IrModule(text)

    def reachable(self, name: str) -> set[str]:
        """Return the function and those that its IR or its MIR names, directly or through others."""
        seen, pending = set[str](), [name]
        while pending:
            fresh = self.module.reachable(pending.pop()) - seen
            seen |= fresh
            named = (
                unquote(found) for each in fresh for found in re.findall(f"@({NAME})", self.functions.get(each, ""))
            )
            pending += set(named) - seen
        return seen

    @staticmethod
    def has_placeholder(module: IrModule, name: str) -> bool:
        """Tell whether the IR says nothing of what a function does."""
        function = module.functions.get(name)
        code = re.sub(r";.*|[-\w.]+:", "", function.body or "").split() if function else []
        return not function or (not function.signature.parameters and code in ([], ["ret", "void"], ["unreachable"]))


def has_virtual_registers(code: str) -> bool:
    return _VIRTUAL.search(code) is not None


def _passing(target: Target, registers: str, live: Collection[str]) -> dict[int, str]:
    """Return the positions among these argument registers that are live, each with the name that it is live under."""
    wholes = enumerate(f"${name}" for name in expand_register_list(registers))
    return {at: name for at, whole in wholes for name in (whole, *target.subregisters(whole)) if name in live}


def _implied_definition(name: str, document: str) -> str:
    entry = re.split(r"^ +bb\.\d+.*:\s*$", document, maxsplit=2, flags=re.MULTILINE)[:2]
    live = " ".join(re.findall(r"reg: '\$\w+'|liveins:.*|= COPY \$\w+", "".join(entry)))
    names, used, floats, result_types = set(re.findall(r"\$\w+", live)), set[int](), {}, dict[str, str]()
    for target in emulated():
        facts = target.quirks.emulator
        used.update(_passing(target, facts.integer_arguments, names))
        for at, register in _passing(target, facts.float_arguments, names).items():
            floats[at] = "float" if target.registers[register].size == 32 else "double"
        result_types |= facts.result_types
    parameters = ["i64"] * (max(used, default=-1) + 1)
    parameters += [floats.get(index, "double") for index in range(max(floats, default=-1) + 1)]
    returned = [set(re.findall(r"\$(\w+)", operands)) for operands in _RETURN.findall(document)]
    results = (
        type_ for register, type_ in result_types.items() if returned and all(register in each for each in returned)
    )
    return f'\ndefine {next(results, "void")} @"{name}"({", ".join(parameters)}) {{\n  unreachable\n}}\n'
