"""LLVM's own test files, against what llc made of them."""

import os
import re

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.mir.printer import print_module
from mirviz.mir.reader import Module
from tests.support.tools import run

#: Every file takes about two minutes: set this to 1.
STRIDE = int(os.environ.get("MIRVIZ_CORPUS_STRIDE", 12))


def read(corpus, entry):
    module = Module(files.decode((corpus / entry["file"]).read_bytes()), entry["file"])
    return module, list(module.functions())


def test_every_valid_file_has_llcs_instruction_counts_and_successors(corpus, expected):
    wrong = []
    for entry in filter(lambda entry: entry["valid"], expected):
        found = []
        for function in read(corpus, entry)[1]:
            positions = {block.number: position for position, block in enumerate(function.blocks)}
            successors = [[positions[number] for number in block.successors] for block in function.blocks]
            found += [([len(block.ids) for block in function.blocks], successors)] if function.blocks else []
        if entry["functions"] is not None and sorted(found) != sorted(
            (f["instructions"], f["successors"]) for f in entry["functions"]
        ):
            wrong.append(entry["file"])
    # llc crashes halfway through printing this one, so its expected count is short.
    assert [name for name in wrong if not name.endswith("dbgcallsite-noreg-is-imm-check.mir")] == []


def test_an_invalid_file_opens_or_gets_a_located_error(corpus, expected):
    for entry in filter(lambda entry: not entry["valid"], expected):
        try:
            read(corpus, entry)
        except MirvizError as error:
            assert error.line and error.column and error.file == entry["file"]


def test_printed_again_a_file_means_the_same_to_llc(corpus, expected):
    def as_llc_sees(text, flags):
        done = run("llc-22", "-x", "mir", *flags, "-run-pass=none", "-o", "-", text=text, check=False)
        # It prints addresses, and lists its own metadata in the order of their addresses.
        return re.sub(r"<0x\w+>|  - '!\d+ = .*", "", done.stdout) if done.returncode == 0 else None

    compared, different = 0, []
    for entry in [entry for entry in expected if entry["valid"] and entry["functions"]][::STRIDE]:
        original = as_llc_sees(files.decode((corpus / entry["file"]).read_bytes()), entry["llc_flags"])
        if original is not None:
            if as_llc_sees(print_module(*read(corpus, entry)), entry["llc_flags"]) != original:
                different.append(entry["file"])
            compared += 1
    assert different == [] and compared > 1000 / STRIDE
