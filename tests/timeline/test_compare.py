from dataclasses import replace

from mirviz.timeline.compare.runs import Comparison
from mirviz.timeline.step import PassOrigin
from tests.timeline.inferring import timeline

TWICE = "bb.0:\n %1 = LDRXui $x0, 0\n %2 = ADDXri %1, 1, 0\n %3 = ADDXri %1, 1, 0\n STPXi %2, %3, $x0, 0"
ONCE = "bb.0:\n %1 = LDRXui $x0, 0\n %2 = ADDXri %1, 1, 0\n STPXi %2, %2, $x0, 0"
OTHER = ONCE.replace("%1, 1, 0", "%1, 7, 0")


def log(*snapshots):
    return [replace(step, origin=PassOrigin()) for step in timeline(*snapshots)]


def test_renumbering_and_old_pass_names_make_no_difference():
    renumbered = [text.replace("%2", "%8").replace("%1", "%2").replace("bb.0", "bb.4") for text in (TWICE, ONCE)]
    a = log(("aarch64-isel", TWICE), ("simple-register-coalescing", ONCE))
    b = log(("aarch64-isel", renumbered[0]), ("register-coalescer", renumbered[1]))
    comparison = Comparison(a, b)
    assert (comparison.pairs, comparison.first_difference) == ([(0, 0), (1, 1)], None)


def test_the_first_difference_comes_with_its_operands():
    a = log(("isel", TWICE), ("machine-cse", ONCE), ("greedy", ONCE))
    b = log(("isel", TWICE), ("machine-cse", OTHER), ("greedy", OTHER))
    found = Comparison(a, b).first_difference
    assert (found.name, found.a, found.b, found.only_in) == ("machine-cse", 1, 1, None)
    (row,) = (row for row in found.blocks[0].rows if row.kind != "same")
    assert (str(row.before.at), row.after_marks) == ("bb.0:1", {2})


def test_a_pass_that_one_run_lacks_is_blamed_only_if_it_does_something():
    a = log(("isel", TWICE), ("idle", TWICE), ("machine-cse", ONCE), ("greedy", ONCE))
    found = Comparison(a, log(("isel", TWICE), ("greedy", TWICE))).first_difference
    assert (found.name, found.only_in) == ("machine-cse", "A")
    assert Comparison(a, log(("isel", TWICE), ("machine-cse", ONCE))).first_difference is None


def test_a_log_that_prints_few_passes_agrees_with_a_full_one():
    full = log(("isel", TWICE), ("a", OTHER), ("b", TWICE), ("c", ONCE), ("greedy", ONCE))
    assert Comparison(full, log(("isel", TWICE), ("greedy", ONCE))).first_difference is None
    found = Comparison(full, log(("isel", TWICE), ("greedy", OTHER))).first_difference
    assert found.name == "greedy"
    assert "may have parted" in found.notes[0]


def test_an_earlier_difference_in_flags_is_noted():
    a = log(("isel", TWICE), ("machine-cse", ONCE))
    comparison = Comparison(a, log(("isel", TWICE.replace("STPXi %2", "STPXi killed %2")), ("machine-cse", OTHER)))
    assert comparison.first_difference.name == "machine-cse"
    assert comparison.notes[0].startswith("After isel they differ in flags")


def test_a_crash_in_one_run_is_a_difference():
    a = log(("isel", ONCE), ("greedy", ONCE))
    found = Comparison(a, [a[0], replace(a[1], stopped="it crashed")]).first_difference
    assert (found.name, found.notes) == ("greedy", ("B stops here: it crashed",))


def test_stepping_is_linked_across_targets():
    a = log(*((name, ONCE) for name in ("aarch64-isel", "aarch64-ccmp", "machine-cse", "greedy")))
    b = log(*((name, ONCE) for name in ("x86-isel", "machine-cse", "x86-cmov-conversion", "greedy")))
    comparison = Comparison(a, b)
    assert list(comparison.rows()) == [(0, 0), (1, None), (2, 1), (None, 2), (3, 3)]
