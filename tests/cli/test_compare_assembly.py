"""Hold `compare` against the compiler's output, on pairs of programs that differ in one token.

The judge is the object file that clang makes of each function alone, which has no comments or label numbers. For
mirviz many functions share one file, so that a few runs of clang serve them all.
"""

import itertools
import subprocess

import pytest

from tests.support import tools
from tests.support.cases import CASES

PRELUDE = "int g(int); int s(const char *); void use(void *); typedef float v4 __attribute__((vector_size(16)));\n"
SWITCH = "switch (x) { case 0: case 4: return g(1); case 1: case @: return g(5) + 1; case 2: case 6: return g(3) * 3;"
# In a function, `F` stands for its name and `@` for each of the tokens in turn.
CHANGES = [
    ("int F(int x) { return x + @; }", "1 2 0x2 4095 4097 70000"),
    ("long F(long x) { return x ^ @; }", "0x123456789a 0x123456789b 78187493531 -1"),
    ("double F(double x) { return x * @; }", "1.7 2.9 1.70 1.7000000000000002 -1.7"),
    ("float F(float x) { return x + @; }", "1.37f 1.38f 1.3700001f 1e30f"),
    ("long double F(long double x) { return x / @; }", "3.1L 3.2L 3.10L"),
    ("v4 F(v4 x) { return x * (v4){1, 2, @, 4}; }", "3 5 3.0f 0.1f"),
    (f"int F(int x) {{ {SWITCH} case 3: case 9: return g(8) ^ 2; case 11: return 4; }} return 0; }}", "5 7 8 10"),
    ("int F(int x) { switch (x) { case 0: return 9; case 1: return @; case 2: return 4; case 3: return 7; } return 0;}",
     "5 6 05 500"),
    ("int F(void) { return s(@); }", r'"a" "b" "a#b" "a#c" "a//b" "a//c" "a;1" "a;2" ".L1" ".L2" "a\40b" "a\40\40b"'),
    ("int F(int i) { static const short t[] = {3, 1, @, 1, 5}; return t[i]; }", "4 9 04 -4"),
    ("int F(int i) { static const char *const t[] = {\"p\", @, \"r\"}; return s(t[i]); }", '"q1" "q2" "q3"'),
    ("int F(void) { static int count = @; return count++; }", "1 2 0"),
    ("void F(void) { static char buffer[@]; use(buffer); }", "100 101 200"),
    ("void F(void) { char buffer[@]; use(buffer); }", "33 34 48 200 5000"),
    ("void F(void) { _Alignas(@) char buffer[40]; use(buffer); }", "4 16 32 64"),
    ("int F(int a, int b) { return a @ b; }", "+ - * / & | << >> < <= == !="),
    ("double F(double a, double b) { return a @ b; }", "+ - * < <="),
    ("int F(@ *p) { return *p / 3; }", "int signed unsigned short long"),
    ("int F(int x) { if (__builtin_expect(x > 3, @)) return g(1) + 1; return g(2) * 5; }", "0 1"),
    ('void F(void) { asm volatile(@); }', r'"nop" "nop\nnop" "" ".long\t1" ".long\t2" "\tnop"'),
    ('void F(void) { asm volatile(".long %c0" : : "i"(@)); }', "1 2 0x2"),
    ("__attribute__((aligned(@))) int F(int x) { return x + 1; }", "32 64 128 0x80"),
    ("__attribute__((@)) int F(int x) { return g(x) + 1; }", "noinline weak nothrow minsize used retain"),
    ('__attribute__((visibility(@))) int F(int x) { return x + 1; }', '"default" "hidden" "protected"'),
    ("__attribute__((patchable_function_entry(@))) int F(int x) { return x + 1; }", "1 2 3"),
    ("int F(int n) { int t = 0; for (int i = 0; i < n; i += @) t += g(i); return t; }", "1 2 3"),
]  # fmt: skip


def object_file(source, target, *flags):
    command = [
        tools.tool("clang-22"),
        f"--target={tools.TRIPLES[target]}",
        "-O2",
        "-w",
        *flags,
        "-c",
        "-xc",
        "-",
        "-o-",
    ]
    return subprocess.run(command, input=source.encode(), capture_output=True, check=True).stdout


def written(folder, *sources):
    paths = [folder / f"{side}.c" for side in "ab"]
    for path, source in zip(paths, sources, strict=True):
        path.write_text(source)
    return paths


@pytest.mark.parametrize(("target", "direction"), [("x86-64", 1), ("aarch64", -1)])
def test_one_token_changes(mirviz, tmp_path, target, direction):
    pairs, objects = [], {}
    for template, tokens in CHANGES:
        texts = [template.replace("@", token) for token in tokens.split()]
        objects |= {text: object_file(PRELUDE + text, target, "-fno-addrsig") for text in texts}
        pairs += itertools.pairwise((*texts, texts[0])[::direction])
    same = [objects[one] == objects[other] for one, other in pairs]
    assert same.count(False) > 100
    assert same.count(True) >= 3
    sides = zip(*pairs, strict=True)
    a, b = written(tmp_path, *(PRELUDE + "\n".join(t.replace("F", f"f{n}") for n, t in enumerate(s)) for s in sides))

    records = {each["function"]: each for each in mirviz("compare", a, b, "--target", target, "--json").records}
    for number, pair in enumerate(pairs):
        record = records[f"f{number}"]
        assert record["same_assembly"] == same[number], pair
        assert same[number] or (record["first_difference"] and record["differences"]), pair

    a.write_text(PRELUDE + "\n".join(t.replace("F", f"f{n}") for n, (t, _) in enumerate(pairs[::4])))
    b.write_text(f"// The same, but on other lines.\n{a.read_text()}")
    result = mirviz("compare", a, b, "--target", target, "--json")
    assert result.exit_code == 0
    assert {(each["first_difference"], each["same_assembly"]) for each in result.records} == {(None, True)}


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("int unused = @; int f(void) { return 1; }", "1", "2"),
        ("int t[@]; int f(void) { return 1; } int h(void) { return 2; }", "3", "4"),
        ('asm(".long @"); int f(void) { return 1; }', "1", "2"),
        ('__attribute__((section("@"))) int f(void) { return 1; }', "one", "other"),
        ("__attribute__((@)) int f(void) { return 1; }", "constructor", "destructor"),
        ('int f(void) { return 1; } int @(void) __attribute__((alias("f")));', "h", "k"),
        ("int f(void) { return 1; } @ int h(void) { return 2; }", "static", "extern"),
        ("extern int x __attribute__((@)); int *f(void) { return &x; }", "weak", "unused"),
    ],
)
def test_a_change_outside_the_code(mirviz, tmp_path, template, one, other):
    sources = [template.replace("@", token) for token in (one, other)]
    assert object_file(sources[0], "x86-64") != object_file(sources[1], "x86-64")
    a, b = written(tmp_path, *sources)
    assert [mirviz("compare", *files, "--target=x86-64").exit_code for files in ((a, b), (b, a))] == [1, 1]


@pytest.mark.parametrize(
    "triple", ["arm64-apple-macos", "x86_64-pc-windows-msvc", "armv7-linux-gnueabihf", "riscv64-linux-gnu"]
)
def test_other_assembler_dialects(mirviz, tmp_path, triple):
    template = 'int s(const char *); int f(void) { return s("@"); } double h(double x) { return s("k") ? x : 1.37; }'
    a, b = written(tmp_path, template.replace("@", "a ; # @ // 1"), template.replace("@", "a ; # @ // 2"))
    records = mirviz("compare", a, b, "--target", triple, "--flags-b=-g", "--json").records
    assert [each["same_assembly"] for each in records] == [False, True]
    assert mirviz("compare", a, "--target", triple, "--flags-a=-g0", "--flags-b=-g").exit_code == 0


@pytest.mark.parametrize(("name", "kind"), [("constant", "constant"), ("switch", "jump-table")])
def test_tables_differ_from_selection_on(mirviz, name, kind):
    (record,) = mirviz("compare", CASES / f"{name}-a.c", CASES / f"{name}-b.c", "--target=x86-64", "--json").records
    assert (record["first_difference"], [each["kind"] for each in record["differences"]]) == ("x86-isel", [kind])


@pytest.mark.parametrize(
    ("template", "kind"),
    [
        ('void f(void) { asm volatile(".long @"); }', "changed"),
        ('void f(void) { asm volatile(".long %c0" : : "i"(@)); }', "changed"),
        ("void use(char *); void f(void) { char buffer[@00]; use(buffer); }", "frame-object"),
    ],
)
def test_inline_assembly_and_frames_differ_from_selection_on(mirviz, tmp_path, template, kind):
    files = written(tmp_path, template.replace("@", "1"), template.replace("@", "2"))
    (record,) = mirviz("compare", *files, "--target=x86-64", "--json").records
    assert (record["first_difference"], [each["kind"] for each in record["differences"]]) == ("x86-isel", [kind])


def test_a_new_block_order_is_blamed_on_the_pass_that_made_it(mirviz):
    flag = "--flags-b=-mllvm -disable-block-placement"
    (record,) = mirviz("compare", CASES / "reordered.c", "--target=aarch64", flag, "--json").records
    assert (record["first_difference"], record["same_assembly"]) == ("block-placement", False)


@pytest.mark.parametrize("start", ["greedy", "machine-scheduler", "machine-cse", "prologepilog"])
def test_a_resumed_run_is_compared_from_where_it_starts(mirviz, tmp_path, start):
    whole, saved = CASES / "plain-call.ll", tmp_path / "b.mir"
    tools.run("llc-22", whole, f"-stop-before={start}", "-o", saved)
    assert (
        tools.run("llc-22", saved, f"-start-before={start}", "-o", "-").stdout
        == tools.run("llc-22", whole, "-o", "-").stdout
    )
    for sides in (
        (whole, saved, f"--flags-b=-start-before={start}"),
        (saved, whole, f"--flags-a=-start-before={start}"),
    ):
        (record,) = mirviz("compare", *sides, "--json").records
        assert (record["first_difference"], record["same_assembly"]) == (None, True)
    saved.write_text(saved.read_text().replace("ADD32rr", "SUB32rr"))
    (record,) = mirviz("compare", whole, saved, f"--flags-b=-start-before={start}", "--json").records
    assert (record["first_difference"], len(record["differences"])) == ("input", 1)


def test_a_log_and_a_mir_file_spell_one_function_differently(mirviz, tmp_path):
    source = """void use(int *); double f(double x, int n) { int a[9]; use(a);
        asm volatile("nop # a;b, \\"q\\" %0 %1" : "+r"(n) : "i"(5), "m"(a[1]) : "memory");
        asm("nop"); return x * 1.37 + n; }"""
    (tmp_path / "f.ll").write_text(tools.c_to_ir(source, "x86-64"))
    flags = "-stop-after=block-placement", "-print-after=block-placement"
    (tmp_path / "a.log").write_text(tools.run("llc-22", tmp_path / "f.ll", *flags, "-o", tmp_path / "b.mir").stderr)
    assert mirviz("compare", tmp_path / "a.log", tmp_path / "b.mir").exit_code == 0


def test_saved_logs_without_assembly_say_so(mirviz, tmp_path):
    (tmp_path / "a.log").write_text(tools.run("llc-22", CASES / "plain-call.ll", "-print-changed", "-o", "-").stderr)
    (record,) = mirviz("compare", tmp_path / "a.log", CASES / "plain-call.ll", "--json").records
    assert (record["first_difference"], record["same_assembly"]) == (None, None)
    assert "not compared" in record["notes"][-1]


def test_releases_spell_the_same_padding_differently(mirviz):
    objects = {
        tools.run("llvm-mc-22", "-triple=x86_64", "-filetype=obj", text=assembly).stdout
        for assembly in (tools.run(llc, CASES / "plain-call.ll", "-o", "-").stdout for llc in ("llc-14", "llc-22"))
    }
    result = mirviz("compare", CASES / "plain-call.ll", "--llc-a=llc-14", "--llc-b=llc-22", "--json")
    assert (len(objects), result.exit_code, result.records[0]["same_assembly"]) == (1, 0, True)
