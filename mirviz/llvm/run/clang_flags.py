"""Read a compile command, as a build system or a user gives it, and choose the flags to run clang with.

    ccache aarch64-linux-gnu-gcc -I../inc -O2 -flto -MD -c a.c -o a.o    =>    --target=aarch64-linux-gnu -I/p/inc -O2

The compiler that the command names is never run, and the flags that write files are dropped. A command that comes from
a file gives only the flags that `is_allowed` lists.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".c++", ".cl", ".i", ".ii")

_COMPILER = re.compile(
    r"(?:(\w+(?:-[\w.]+){1,3})-)?(clang|gcc|cc|clang\+\+|g\+\+|c\+\+|clang-cl|cl(?=\.))(?:-[\d.]+)?(?:\.(?i:exe))?"
)
#: The options of Microsoft's `cl` that clang's own driver spells otherwise, or that change no code.
_CL_OPTIONS = {
    r"(?:external:I|imsvc)(.*)": r"-isystem\1",
    r"FI(.+)": r"--include=\1",
    r"([IDU].*)": r"-\1",
    r"std:(c(?:\+\+)?\d+)": r"-std=\1",
    r"O[2x]": "-O2",
    r"O1": "-Os",
    r"Od": "-O0",
    r"Ob0": "-fno-inline",
    r"arch:AVX2": "-mavx2",
    r"TP": "-xc++",
    r"TC": "-xc",
    r"c|nologo|F[oSdp].*|Z[iI7]|W\w+|w\w*|M[DT]d?|Ob[12]|EHsc?|showIncludes|utf-8|bigobj|external:W\d|-": "",
}
_LAUNCHERS = ("ccache", "sccache", "distcc", "icecc")
#: The flags that name a folder or file to read, each with the spelling that attaches the path.
_PATH_FLAGS = {
    "-I": "-I",
    "-isystem": "-isystem",
    "-iquote": "-iquote",
    "-idirafter": "-idirafter",
    "-isysroot": "-isysroot",
    "--sysroot": "--sysroot=",
    "--gcc-toolchain": "--gcc-toolchain=",
    "-include": "--include=",
    "-imacros": "--imacros=",
}
_ATTACHED = {**_PATH_FLAGS, "-D": "-D", "-U": "-U", "-x": "-x", "-target": "--target=", "--param": "--param="}
_TAKES_VALUE = re.compile(
    r"-(?:o|M[FTQJ]|X\w+|mllvm|arch|include-pch|-?serialize-diagnostics|-config|B|L|l|z|T|iprefix|iwithprefix\w*"
    r"|resource-dir|dumpdir|dumpbase(?:-ext)?|dependency-file|meabi|mthread-model|ivfsoverlay|working-directory)"
)
_WRITES_FILE = re.compile(
    r"-(?:[cSE]|o(?!bj).*|-output.*|M[MPDG]?|MMD|M[FTQJ].*|Wp,-M.*|-?save-(?:temps|stats).*|-?serialize-diagnostics"
    r"|ftime-trace.*|fstack-usage|fcallgraph-info.*|fsave-optimization-record.*|foptimization-record-.*|fdump-.*"
    r"|ftest-coverage|gsplit-dwarf.*|fdeps-.*|fmodule-output.*|dumpdir|dumpbase.*|dependency-file|pipe|-)"
)
#: Warnings, the linker's flags, and the flags that only rename paths. `-Werror` would fail on clang's own warnings.
_CHANGES_NO_CODE = re.compile(
    r"-(?:W(?!p,|no-).*|w|pedantic(?:-errors)?|f(?:no-)?(?:color-)?diagnostics.*|fmessage-length.*|f(?:debug|file)-prefix-map.*"
    r"|[Ll].*|Xlinker|fuse-ld=.*|shared|rdynamic)"
)
_LINK_TIME = re.compile(
    r"-f(?:lto.*|thinlto.*|(?:no-)?fat-lto-objects|whole-program-vtables|virtual-function-elimination|sanitize=cfi.*)"
)
# It is compiled on first use, since every command imports this file.
_ALLOWED = (
    r"-O(?:[0-3szg]|fast)?|-g(?:gdb)?(?:[0-3]|line-tables-only|dwarf(?:-\d)?)?|-w|-Wno-[\w=+#-]+|-ansi|-pthread|-nogpulib"
    r"|-no(?:stdinc(?:\+\+)?|stdlibinc|builtininc)|-[DU]\w+(?:\([\w,. ]*\))?(?:=.*)?|-x(?:c|c\+\+|cl)"
    rf"|(?:{'|'.join(_PATH_FLAGS.values())})(?!-)[^@].*"
    r"|(?:-std|-stdlib|-cl-std|--target|-march|-mcpu|-mtune|-mabi|-mfpu|-mfpmath|-mfloat-abi|-mcmodel|-mregparm"
    r"|-mprefer-vector-width|-mbranch-protection|-msve-vector-bits|-mrvv-vector-bits|-mstack-alignment|-mindirect-branch"
    r"|-mfunction-return|-mharden-sls|-m(?:macosx?|ios)-version-min|-ffp-contract|-ffp-model|-ffp-exception-behavior"
    r"|-fvisibility|-fcf-protection|-ftls-model|-ftrivial-auto-var-init|-fzero-call-used-regs|-falign-(?:functions|loops)"
    r"|-fpatchable-function-entry|-fstrict-flex-arrays|-fexcess-precision|-fdenormal-fp-math|-f(?:no-)?sanitize"
    r"|-f(?:no-)?sanitize-(?:trap|recover)|-ftemplate-depth|-fconstexpr-(?:depth|steps)|-fpack-struct)=[\w+.,-]+"
    r"|-m(?:no-)?(?:16|32|x32|64|arm|thumb|red-zone|outline(?:-atomics)?|relax|strict-align|unaligned-access|(?:soft|hard)-float"
    r"|general-regs-only|omit-leaf-frame-pointer|retpoline(?:-external-thunk)?|speculative-load-hardening|implicit-float"
    r"|stackrealign|80387|mmx|3dnow|aes|sha|pclmul|f16c|movbe|adx|crc(?:32)?|cx16|gfni|vaes|vpclmulqdq|simd128|altivec|vsx"
    r"|(?:big|little)-endian|(?:avx|amx|sse|ssse|bmi|fma|popcnt|lzcnt|apx|xsave|rdrnd|rdseed)[\w.-]*)"
    r"|-f(?:no-)?(?:inline|inline-functions|unroll-loops|(?:tree-)?(?:slp-)?vectorize|omit-frame-pointer|pic|PIC|pie|PIE|plt"
    r"|fast-math|math-errno|(?:finite|unsafe|trapping|rounding|associative|reciprocal)-math(?:-only|-optimizations)?"
    r"|signed-zeros|(?:cxx-)?exceptions|rtti|builtin(?:-\w+)?|freestanding|hosted|wrapv|trapv|strict-(?:aliasing|overflow|enums)"
    r"|jump-tables|global-isel|discard-value-names|fixed-[xr]\d\d?|call-saved-x\d\d?|optimize-sibling-calls|common"
    r"|(?:asynchronous-)?unwind-tables|stack-protector(?:-strong|-all)?|stack-clash-protection|(?:function|data)-sections"
    r"|(?:un)?signed-char|short-(?:enums|wchar)|visibility-inlines-hidden|semantic-interposition|threadsafe-statics"
    r"|delete-null-pointer-checks|merge-all-constants|openmp(?:-simd)?|coroutines|char8_t|sized-deallocation|aligned-new"
    r"|permissive|gnu89-inline|ms-extensions|declspec|blocks|lax-vector-conversions|use-cxa-atexit|cf-protection|emulated-tls)"
)


class CompileCommand(NamedTuple):
    """What a compile command asks for, apart from its outputs."""

    #: The compiler that it names; empty if it is only a list of flags.
    compiler: str
    source: Path | None
    #: Each flag with its value, if that is a word of its own. Paths are absolute, or relative to the current folder.
    flags: tuple[tuple[str, ...], ...]
    #: The flags of link-time optimisation, with which clang would make no machine code.
    link_time: tuple[str, ...]
    #: `c`, `c++` or `cl` where `-x` or the compiler's name decides it.
    language: str


def is_compiler(word: str) -> bool:
    """Return whether a word is a C compiler or a program that starts one, such as ccache."""
    return not word.startswith("-") and (PurePath(word).name in _LAUNCHERS or _compiler_name(word) is not None)


def is_allowed(flag: str) -> bool:
    """Return whether a flag from a file may be given to clang: it loads nothing, runs nothing and writes nothing."""
    return "\0" not in flag and re.fullmatch(_ALLOWED, flag, re.DOTALL) is not None


def is_plain(flag: str) -> bool:
    """Return whether a flag is allowed from a file, or changes only which warnings there are."""
    return is_allowed(flag) or re.fullmatch(r"-W[\w=+-]*|-pedantic(?:-errors)?", flag) is not None


def read_command(words: Sequence[str], folder: Path | None = None) -> CompileCommand:
    """Read a whole command or some flags. `folder` is the one that the command runs in, if not the current one."""
    if words[:1] and words[0] == "cd" and words[2:3] and words[2] == "&&":
        return read_command(words[3:], (folder or Path()) / words[1])
    groups = list(_grouped(words))
    compiler = next((group[0] for group in groups if not group[0].startswith("-") and _compiler_name(group[0])), "")
    name = _compiler_name(compiler)
    if name and name[2].endswith("cl"):
        groups = list(_grouped(filter(None, map(_from_cl_option, words))))
    flags: list[tuple[str, ...]] = [(f"--target={name[1]}",)] if name and name[1] else []
    source, link_time, language = None, [], "c++" if name and name[2].endswith("++") else ""
    for group in groups:
        word = group[0]
        if not word.startswith(("-", "@")) and PurePath(word).suffix.lower() in SOURCE_SUFFIXES:
            source = (folder or Path()) / word
        elif word in ("-xc", "-xc++", "-xcl"):
            language = word[2:]
        elif _LINK_TIME.fullmatch(word):
            link_time.append(word)
        elif not _WRITES_FILE.fullmatch(word) and not (compiler and _is_irrelevant(word)):
            flags.append((_with_absolute_path(word, folder), *group[1:]))
    return CompileCommand(compiler, source, tuple(flags), tuple(link_time), language)


def _compiler_name(word: str) -> re.Match[str] | None:
    return _COMPILER.fullmatch(PurePath(word).name)


def _from_cl_option(word: str) -> str:
    """Respell a word of a `cl` command for clang. An unknown option keeps a dash, so that it is named as not used."""
    if not word.startswith(("/", "-")) or PurePath(word).suffix.lower() in SOURCE_SUFFIXES or _compiler_name(word):
        return word
    spellings = (found.expand(new) for old, new in _CL_OPTIONS.items() if (found := re.fullmatch(old, word[1:])))
    return next(spellings, f"-{word[1:]}")


def _is_irrelevant(word: str) -> bool:
    """Return whether a word of a command is a program, a variable, an object file or a flag that changes no code."""
    return not word.startswith(("-", "@")) or _CHANGES_NO_CODE.fullmatch(word) is not None


def _grouped(words: Iterable[str]) -> Iterator[tuple[str, ...]]:
    """Yield each flag with its value, as one word where clang has such a spelling."""
    rest = iter(_without_precompiled_header(list(words)))
    for word in rest:
        if word in _ATTACHED:
            yield (_ATTACHED[word] + next(rest, ""),)
        else:
            yield (word, next(rest, "")) if _TAKES_VALUE.fullmatch(word) else (word,)


def _without_precompiled_header(words: list[str]) -> Iterator[str]:
    """CMake names a header both precompiled and as text. Another clang can read only the text."""
    at = 0
    while at < len(words):
        if words[at : at + 4 : 2] == ["-Xclang", "-Xclang"] and words[at + 1] in ("-include-pch", "-include"):
            yield from ("-include", *words[at + 3 : at + 4]) if words[at + 1] == "-include" else ()
            at += 4
        else:
            yield words[at]
            at += 1


def _with_absolute_path(flag: str, folder: Path | None) -> str:
    start = next((each for each in _PATH_FLAGS.values() if flag.startswith(each)), None)
    if not folder or not start or flag[len(start) :][:1] in ("", "=", "-"):
        return flag
    path = folder.absolute() / flag.removeprefix(start)
    # A forced header that is not in the folder is looked for on the include path.
    return flag if start in ("--include=", "--imacros=") and not os.path.exists(path) else f"{start}{path}"  # noqa: PTH110
