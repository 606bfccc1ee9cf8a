"""Three-address code: reading, errors, printing, and what it computes."""

import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mirviz
from mirviz.errors import MirvizError
from mirviz.mir.reader import Module
from mirviz.passes import Settings
from mirviz.sources import Input, Language, Options, language_of, open_source
from tests.support.three_address import evaluate, generate, parameters, source


def mir(text):
    return [line.text for line in next(Module(text, "x.tac").functions()).instructions()]


@pytest.mark.parametrize(
    ("written", "exact", "shown"),
    [
        ("a = b + 1", "%a = ADD %b, 1", None),
        ("a := b - -1", "%a = SUB %b, -1", "a = b - -1"),
        ("a ← b \N{MINUS SIGN} 1;  # why", "%a = SUB %b, 1", "a = b - 1"),
        ("a <- b % c // why", "%a = REM %b, %c", "a = b % c"),
        ("a = b<-1", "%a = LT %b, -1", "a = b < -1"),
        ("a = -b", "%a = NEG %b", None),
        ("a = -3", "%a = CONST -3", None),
        ("r1 = a", "$r1 = COPY %a", None),
        ("t = M[p + 4]", "%t = LOAD %p, 4", None),
        ("t = mem[p-4]", "%t = LOAD %p, -4", "t = M[p - 4]"),
        ("M[p] = t", "STORE %t, %p", None),
        ("a[i] <- 0x10", "STORE 16, %a, %i", "M[a + i] = 16"),
        ("t = *p", "%t = LOAD %p", "t = M[p]"),
        ("M[slot2] = t", "SPILL %t, %stack.2", None),
        ("x = call f(a, 2)", "%x = CALL @f, %a, 2", "x = f(a, 2)"),
        ("param a; param 2; x = call f, 2", "%x = CALL @f, %a, 2", "x = f(a, 2)"),
        ("call f, 0", "CALL @f", "f()"),
        ("a = minus b", "%a = NEG %b", "a = -b"),
        ("a = minus - b", "%a = SUB %minus, %b", None),
        ("return (r1, r3 live out)", "RET $r1, $r3", "return r1, r3"),
        ("call f", "CALL @f", "f()"),
        ("print(a)", "PRINT %a", "print a"),
        ("read a", "%a = INPUT", "a = input()"),
        ("a, b = b, a", "%a, %b = SWAP %b, %a", None),
        ("L: if (a ≤ n) goto L", "BLE %a, %n, %bb.1", "if a <= n goto L"),
        ("(1) ifFalse a < n goto (1)", "BGE %a, %n, %bb.1", "if a >= n goto 1"),
        ("L: if a = 0 then goto L", "BEQ %a, 0, %bb.1", "if a == 0 goto L"),
        ("L: ifFalse a goto L", "BZ %a, %bb.1", "ifFalse a goto L"),
        ("live out: a b", "RET %a, %b", "return a, b"),
    ],
)
def test_a_statement_is_read_and_shown(written, exact, shown):
    assert mir(written) == [exact]
    assert list(mirviz.load_text(written, name="x.tac", passes=())["input"].instructions.values()) == [shown or written]


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("a = 1\nb = a + c * 2", "2:11", "at most one operator"),
        ("a = 1 ; set a", "1:13", "expected '='"),
        ("a = M[p] + 1", "1:10", "at most one operator"),
        ("a = b + M[p]", "1:9", "a statement of its own"),
        ("a = 1.5", "1:5", "integer"),
        ("a = 99999999999999999999", "1:5", "64 bits"),
        ("loop: a = 1\ngoto lop", "2:6", "did you mean loop?"),
        ("L: a = 1\nL: a = 2", "2:1", "defined twice"),
        ("a = 1\nwhile a < 3", "2:1", "there is no 'while'"),
        ("a = 1\nreturn a + 1", "2:10", "compute this into a variable"),
        ("a = 1\nL: b = phi(a)\ngoto L", "2:4", "2 predecessors"),
        ("a = 1\nb = phi(a)", "2:1", "start of its block"),
        ("a = 1\nf(b):", "2:1", "one function"),
        ("param a\na = 1\ncall f, 1", "3:1", "1 param statement just before"),
        ("param a\nL: call f, 1", "2:4", "1 param statement just before"),
        ("param a\nparam b\ncall f, 1", "1:1", "just before its call"),
        ("# nothing", "1:1", "no statement"),
    ],
)
def test_a_mistake_is_located(text, place, words):
    with pytest.raises(MirvizError, match=f"^x.tac:{place}: .*{re.escape(words)}"):
        mir(text)


@pytest.mark.parametrize("name", ["pasted text", "a.txt", "a.mir", "a.3ac", "a.lesson.mir"])
def test_it_is_recognised_under_any_name_even_with_a_mistake(name):
    with pytest.raises(MirvizError, match=":2:11: "):
        mirviz.load_text("a = 1\nb = a + a + a\nreturn b\n", name=name)


def test_other_languages_are_not_taken_for_it():
    assert language_of("pasted text", b"int f(int a) {\n  a = a + 1;\n  return a;\n}\n") is Language.C
    assert not Module("%1 = ADD %0, 1\nRET %1\n").is_three_address


def test_phis_take_their_operands_in_the_order_of_the_text_or_by_label():
    text = "top: one = 1\nL: i = phi(0, j)\np = phi(L: q, top: one)\nq = p * 2\nj = i + 1\nif j < n goto L\nreturn p"
    timeline = mirviz.load_text(text, registers=3)
    assert timeline["input"]["bb.1:0"] == "i = phi(top: 0, L: j)"
    assert [timeline[step].run(5).result for step in ("input", "phi-elim", "color")] == [16, 16, 16]
    assert not any(re.search("[%$]", step.text + str(step.decisions) + str(step.notes)) for step in timeline)


@pytest.mark.parametrize("passes", [("phi-elim", "color"), ("phi-elim-naive",), ("copy-prop", "ssa-color")])
def test_a_phi_can_take_a_constant(passes):
    text = "top: k = n\nL: i = phi(0, j)\ns = phi(-5, t)\nt = s + i\nj = i + 1\nif j < k goto L\nreturn t"
    timeline = mirviz.load_text(text, passes=passes, registers=3)
    assert (timeline[passes[-1]].run(4).result, timeline.ok) == (-5 + 0 + 1 + 2 + 3, True)


def test_a_swap_exchanges_two_values():
    assert mirviz.load_text("f(a, b):\na, b = b, a\nc = a - b\nreturn c", registers=2)["last"].run(1, 8).result == 7


@pytest.mark.parametrize("allocator", ["color", "linear-scan"])
def test_what_run_writes_can_be_read_again_and_computes_the_same(allocator):
    for seed in range(20):
        lines = generate(seed)
        args = range(3, 3 + len(parameters(lines)))
        opened = open_source(Input("p.tac", source(lines).encode()), Options((allocator,), settings=Settings(3)))
        written = opened.to_mir(["p"], "last")
        assert mirviz.load_text(written, passes=())["input"].run(*args).result == evaluate(lines, args), seed


_WORDS = ["a", "r1", "L", "1", "M", "slot0", "phi", "if", "goto", "else", "return", "call", "live", "in", "²", "\n"]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*_WORDS, *"=:,;()[]+-*<$'", "a = ", "L: ", "\nb = a\n"]), max_size=12))
def test_any_text_opens_or_gets_an_error(words):
    with suppress(MirvizError):
        assert mirviz.load_text(" ".join(words), name="x.tac")["last"].text
