"""Rewrite clang's IR in the syntax of an earlier release, so that an older llc can read it.

    %1 = zext nneg i32 %0 to i64    =>    %1 = zext i32 %0 to i64    (before LLVM 18)

A rule either spells the same thing in the old way, or drops a hint that the older release could not have used.
"""

import re
from collections.abc import Callable

from mirviz.errors import MirvizError
from mirviz.targets import from_triple

_Replacement = str | Callable[[re.Match[str]], str]
# Arguments in parentheses, which may hold one more level of them.
_ARGUMENTS = r"\((?:[^()\n]|\([^()\n]*\))*\)"
_STRING = re.compile(r'"[^"\n]*"')
_HIDDEN_STRING = re.compile(r'"(\d+)"')
_FAST_MATH = r"(?: (?:fast|nnan|ninf|nsz|arcp|contract|afn|reassoc))+"
_THREAD_LOCAL_ADDRESS = r"(?:tail )?call [^@\n]*@llvm\.threadlocal\.address\.p0\([^@\n]*(@[-\w.$]+)\)(?: #\d+)?"
_DEBUG_INTRINSICS = {"value": 3, "declare": 3, "label": 1}


def _splat(found: re.Match[str]) -> str:
    """A second operand has no type of its own, so the length is that of the last vector type on the line."""
    before = found.string[found.string.rfind("\n", 0, found.start()) + 1 : found.start()]
    length = int(re.findall(r"<(\d+) x ", before)[-1]) if "vscale" not in before else 0
    return f" <{', '.join([found[1]] * length)}>" if length else found[0]


def _memory_attributes(found: re.Match[str]) -> str:
    effects = set(re.findall(r"\b(?:readwrite|read|write)\b", found[1]))
    places = {part.partition(":")[0] if ":" in part else "all" for part in found[1].split(", ") if "none" not in part}
    access = {"": " readnone", "read": " readonly", "write": " writeonly"}.get("+".join(sorted(effects)), "")
    return access + " argmemonly" * (places == {"argmem"})


def _debug_call(found: re.Match[str]) -> str:
    kind, operands = found[1], re.split(r", (?=![\dD{])", found[2])
    if kind not in _DEBUG_INTRINSICS:  # an assignment begins with the operands of a value
        kind = "value"
    listed = ", ".join(f"metadata {operand}" for operand in operands[: _DEBUG_INTRINSICS[kind]])
    return f"  call void @llvm.dbg.{kind}({listed}), !dbg {operands[-1]}"


def _masked_access(found: re.Match[str]) -> str:
    """The alignment was an argument after the address, and is now an attribute of it."""
    head, arguments = found[1], re.findall(r"(?:<[^<>]*>|\([^()]*\)|[^,<(])+", found[3])
    address = int(found[2] in ("store", "scatter"))
    alignment = re.search(r" align (\d+)", arguments[address])
    arguments.insert(address + 1, " i32" if head.startswith("declare") else f" i32 {alignment[1] if alignment else 1}")
    return f"{head}({','.join(arguments)})"


#: The first release that reads a form, the form, and what stands for it in earlier releases.
_RULES: tuple[tuple[int, str, _Replacement], ...] = (
    (22, r" nocreateundeforpoison\b|, target_mem\d: \w+| sanitize_alloc_token\b", ""),
    (22, r"(?m)^(declare void @llvm\.lifetime\.\w+\.p\d+\()", r"\1i64, "),
    (22, r"(call void @llvm\.lifetime\.\w+\.p\d+\()", r"\1i64 -1, "),
    (22, r"(?m)^(.*@llvm\.masked\.(load|store|gather|scatter)\.[\w.]+)\((.*)\)(?=[^()\n]*$)", _masked_access),
    (21, r" captures\(none\)", " nocapture"),
    (21, rf" captures{_ARGUMENTS}| dead_on_return\b|, errnomem: \w+|errnomem: \w+, ", ""),
    (21, r"memory\(errnomem: (\w+)\)", r"memory(\1)"),
    (21, r", (?:atomGroup|atomRank): \d+|, keyInstructions: true", ""),
    (21, r"(!DILabel\(.*), column: \d+", r"\1"),
    (20, r"\bicmp samesign\b", "icmp"),
    (20, rf"\b(fptrunc|fpext){_FAST_MATH}", r"\1"),
    (19, r"\b(getelementptr(?: inbounds)?)(?: nusw)?(?: nuw)?(?: inrange\([^()]*\))?", r"\1"),
    (19, r"\b(trunc|uitofp)(?: (?:nuw|nsw|nneg))+", r"\1"),
    (19, rf" (?:range|initializes){_ARGUMENTS}", ""),
    (19, r"(?m)^ +#dbg_(\w+)\((.*)\)$", _debug_call),
    (19, r"(@llvm\.va_(?:start|end|copy))\.p0\b", r"\1"),
    (18, r"\b(zext|or) (?:nneg|disjoint)\b", r"\1"),
    (18, r" (?:dead_on_unwind|writable)\b", ""),
    (18, r" splat \(([^()]*)\)", _splat),
    (18, r"(@llvm\.stack(?:save|restore))\.p0\b", r"\1"),
    (18, r"(!DIDerivedType\(tag: DW_TAG_)variable", r"\1member"),
    (17, rf" nofpclass{_ARGUMENTS}", ""),
    (16, r" memory\(([^()]*)\)", _memory_attributes),
    (16, r", !DIAssignID !\d+", ""),
    (16, r"distinct !DIAssignID\(\)", "distinct !{}"),
    (
        16,
        _THREAD_LOCAL_ADDRESS,
        r"bitcast ptr \1 to ptr",
    ),
    (15, rf" allockind{_ARGUMENTS}| (?:allocptr|allocalign|nocallback)\b", ""),
    (15, r"(!DIGlobalVariable\()(?=scope)", r'\1name: ".str", '),
    (15, r"\buwtable\(\w+\)", "uwtable"),
    (15, r"(?m)^(!\d+ = !\{i32) 8(?=, !\")", r"\1 7"),  # a module flag's "Min" behaviour
)


def for_release(ir: str, release: int) -> str:
    """Return the IR as that release of LLVM spells it. What no rule covers is left for llc to refuse."""
    triple = re.search(r'triple = "([^"]*)', ir)
    if (
        triple
        and release < from_triple(triple[1]).quirks.compiler.aligns_i128_since
        and re.search(r"= type \{.*\bi128\b", ir)
    ):
        raise MirvizError(f"LLVM {release} aligns i128 otherwise than clang, so a structure's layout would change")
    if release < 22:
        ir = ir.replace('"frame-pointer"="non-leaf-no-reserve"', '"frame-pointer"="non-leaf"')
    if release < 19:  # the mark of weights that come from __builtin_expect
        ir = ir.replace('!{!"branch_weights", !"expected", ', '!{!"branch_weights", ')
    # llc has its own data layout, and may not know every part of a newer one.
    ir = re.sub(r"(?m)^target datalayout = .*$", "", ir)
    strings: list[str] = []

    def hide(found: re.Match[str]) -> str:
        strings.append(found[0])
        return f'"{len(strings) - 1}"'

    ir = _STRING.sub(hide, ir)
    for first, form, replacement in _RULES:
        if release < first:
            ir = re.sub(form, replacement, ir)
    for kind, count in _DEBUG_INTRINSICS.items():
        if f"call void @llvm.dbg.{kind}(" in ir and f"declare void @llvm.dbg.{kind}(" not in ir:
            ir += f"declare void @llvm.dbg.{kind}({', '.join(['metadata'] * count)})\n"
    return _HIDDEN_STRING.sub(lambda found: strings[int(found[1])], ir)
