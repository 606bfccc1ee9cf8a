"""A program that takes llc's command line and compiles with the LLVM in llvmlite.

It is run by its path, in a process of its own, and imports nothing of mirviz.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

#: llc's own options, which LLVM's libraries do not know. All others are passed on to those.
_LLC_OPTION = re.compile(
    r"--?(?:(O)=?|(mtriple|march|mcpu|mtune|mattr|relocation-model|code-model|target-abi|filetype|frame-pointer)=)(.*)"
)
#: llc's options that choose only sections and comments of the assembly, or repeat what is done anyway.
_WITHOUT_EFFECT = re.compile(r"--?(?:(?:function|data)-sections|asm-verbose|opaque-pointers)(?:=\w+)?")
#: The options that mirviz itself gives, which need not be looked up.
_SURELY_KNOWN = re.compile(
    r"-(?:print-(?:changed|(?:before|after)(?:-all)?|isel-input)|filter-print-funcs|stop-(?:before|after)|debug-(?:only|pass)"
    r"|verify-machineinstrs|stress-regalloc)(?:=.*)?"
)
_LIST_OPTIONS = "--help-list-hidden"
# A definition up to where its attributes begin. The parameters' types and attributes nest parentheses twice at most.
_SIGNATURE = re.compile(
    r'^define [^@\n]*@(?:"[^"]*"|[-\w.$]+)\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*+\)'
    r"(?: (?:local_)?unnamed_addr)?(?: addrspace\(\d+\))?",
    re.MULTILINE,
)
_LAYOUT = re.compile(r'^[ \t]*target datalayout *= *"[^"]*"', re.MULTILINE)
_INLINE_ASSEMBLY = re.compile(r'^[^;\n]*\basm(?: (?:sideeffect|alignstack|inteldialect|unwind))* "[^"]', re.MULTILINE)
_SYSTEM = re.compile(r"linux|windows|win32|darwin|macos|ios|\w+bsd|fuchsia|wasi|amdhsa|amdpal|cuda|aix")
_ENVIRONMENT = re.compile(r"eabi|gnu|musl|android|elf")
_ARCHITECTURES = {"x86-64": "x86_64", "x86": "i386", "ppc32": "powerpc", "ppc64": "powerpc64", "systemz": "s390x"}
_RELOCATION_MODELS = {"dynamic-no-pic": "dynamicnopic", "static": "static", "pic": "pic"}
_BITCODE = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
#: No pipeline has this pass. LLVM then runs all of its passes, and writes MIR instead of assembly.
_WITHOUT_ASSEMBLY = "-stop-after=machineinstr-printer"


def main(words: list[str]) -> None:
    from llvmlite import binding

    if words == ["--version"]:
        sys.stdout.write(f"LLVM version {'.'.join(map(str, binding.llvm_version_info))}\n")
        return
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    binding.initialize_native_asmparser()
    if words == [_LIST_OPTIONS]:
        binding.set_option("llc", _LIST_OPTIONS)
        return
    file, options, others = _read_arguments(words)
    try:
        data = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
        text = str(binding.parse_bitcode(data)) if data.startswith(_BITCODE) else data.decode(errors="replace")
        code, output = _compile(binding, text, options, others), options.get("-o", "-")
        (sys.stdout.buffer.write if output == "-" else Path(output).write_bytes)(code)
    except (RuntimeError, OSError) as error:
        message = str(error).strip().removeprefix("LLVM IR parsing error\n")
        sys.exit(message.replace("<string>", "<stdin>", 1) if message.startswith("<string>") else f"error: {message}")


def _read_arguments(words: list[str]) -> tuple[str, dict[str, str], list[str]]:
    """Return the input file, llc's own options by name, and the options for LLVM's libraries."""
    file, options, others = "-", dict[str, str](), []
    remaining = iter(words)
    for word in remaining:
        if word in ("-x", "-o"):
            options[word] = next(remaining, "-")
        elif word == "-" or not word.startswith("-"):
            file = word
        elif found := _LLC_OPTION.fullmatch(word):
            name = found[1] or found[2]
            options[name] = f"{options[name]},{found[3]}" if name == "mattr" and name in options else found[3]
        elif not _WITHOUT_EFFECT.fullmatch(word):
            others.append(word)
    return file, options, others


def _compile(binding: Any, text: str, options: dict[str, str], others: list[str]) -> bytes:
    triple, kind = _triple(text, options, binding.get_default_triple()), options.get("filetype", "asm")
    writes_code = not any(re.match(r"--?stop-", flag) for flag in others)
    # llvmlite has an assembler only for the machine that it runs on.
    cannot_assemble = _family(triple) != _family(binding.get_process_triple()) and _INLINE_ASSEMBLY.search(text)
    if writes_code and cannot_assemble and kind != "obj":
        others, kind = [*others, _WITHOUT_ASSEMBLY], "null"
        sys.stderr.write(f"warning: no assembly is written, since inline assembly for {triple} needs llc\n")
    implied = f"-float-abi={'hard' if triple.endswith('hf') else 'soft'}"
    _set_options(binding, [flag for flag in others if flag != implied])
    machine = _machine(binding, triple, options)
    # Like llc, take the target's layout. It decides the alignment of loads and stores, so the parser must know it.
    layout = f'target datalayout = "{machine.target_data}"'
    text, stated = _LAYOUT.subn(layout, _with_attributes(text, options))
    module = binding.parse_assembly(text if stated else f"{layout} {text}")
    module.triple = triple
    module.verify()
    code: bytes = machine.emit_object(module) if kind == "obj" else machine.emit_assembly(module).encode()
    return b"" if kind == "null" else code


def _set_options(binding: Any, flags: list[str]) -> None:
    """llvmlite passes over an unknown option in silence, and goes on after a wrong value. Both must be errors."""
    names = {flag: flag.lstrip("-").partition("=")[0] for flag in flags if not _SURELY_KNOWN.fullmatch(flag)}
    if names:
        listing = subprocess.run([sys.executable, "-P", __file__, _LIST_OPTIONS], capture_output=True, check=True)
        known = set(re.findall(r"^ +--?([\w.+-]+)", listing.stdout.decode(errors="replace"), re.MULTILINE))
        if unknown := [flag for flag, name in names.items() if name not in known]:
            sys.exit("\n".join(f"Unknown command line argument '{flag}'." for flag in unknown))
    standard_error = os.dup(2)
    with TemporaryFile() as complaints:
        os.dup2(complaints.fileno(), 2)
        for flag in flags:
            binding.set_option("llc", flag)
        os.dup2(standard_error, 2)
        complaints.seek(0)
        if said := complaints.read().decode(errors="replace").strip():
            raise RuntimeError(said.removeprefix("llc: "))


def _triple(ir: str, options: dict[str, str], default: str) -> str:
    """Return the triple with its vendor and system in their places. llvmlite does not normalize it."""
    stated = re.search(r'^[ \t]*target triple *= *"(.+?)"', ir, re.MULTILINE)
    parts = (options.get("mtriple") or (stated[1] if stated else default)).split("-")
    if architecture := options.get("march"):
        parts[0] = _ARCHITECTURES.get(architecture, architecture)
    if parts[1:] and (_SYSTEM.match(parts[1]) or _ENVIRONMENT.match(parts[1])):
        parts.insert(1, "unknown")
    if len(parts) == 3 and _ENVIRONMENT.match(parts[2]):
        parts.insert(2, "unknown")
    return "-".join(part or "unknown" for part in parts)


def _family(triple: str) -> str:
    return re.sub(r"^(?:i\d86|x86_64|amd64).*", "x86", triple.partition("-")[0]).replace("arm64", "aarch64")


def _with_attributes(ir: str, options: dict[str, str]) -> str:
    """Write into the functions what llc would. A function's own attribute group overrides what stands before it."""
    if features := options.get("mattr"):
        ir = re.sub(r'"target-features"="[^"]+', lambda found: f"{found[0]},{features}", ir)
    named = {"frame-pointer": options.get("frame-pointer"), "tune-cpu": options.get("mtune")}
    added = "".join(f' "{name}"="{value}"' for name, value in named.items() if value)
    return _SIGNATURE.sub(lambda found: found[0] + added, ir) if added else ir


def _machine(binding: Any, triple: str, options: dict[str, str]) -> Any:
    if (level := options.get("O", "2")) not in ("0", "1", "2", "3"):
        raise RuntimeError(f"-O{level} is not an optimization level")
    if (model := options.get("relocation-model")) not in (None, *_RELOCATION_MODELS):
        raise RuntimeError(f"the relocation model {model} needs llc")
    # llvmlite's default is the small model on every target.
    code_model = options.get("code-model", "medium" if triple.startswith("powerpc64") else "default")
    if code_model not in binding.CODEMODEL:
        raise RuntimeError(f"the code model {code_model} needs llc")
    machine = binding.Target.from_triple(triple).create_target_machine(
        cpu=options.get("mcpu", ""),
        features=options.get("mattr", ""),
        opt=int(level),
        reloc=_RELOCATION_MODELS.get(model or "", "default"),
        codemodel=code_model,
        abiname=options.get("target-abi", ""),
    )
    machine.set_asm_verbosity(True)
    return machine


if __name__ == "__main__":
    main(sys.argv[1:])
