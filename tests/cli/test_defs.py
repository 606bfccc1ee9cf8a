TEXT = """
name: f
body: |
  bb.0:
    CBZW $w0, %bb.2
  bb.1:
    $w1 = MOVi32imm 1
    $w0 = ADDWrr $w1, $w1
  bb.2:
    RET_ReallyLR implicit $w0
"""


def test_each_use_with_its_defs(mirviz):
    (record,) = mirviz("defs", "-", "--target", "aarch64", "--json", stdin=TEXT).records
    assert [[use[key] for key in ("at", "register", "defs", "from_entry", "unique")] for use in record["uses"]] == [
        ["bb.0:0", "$w0", [], True, False],
        ["bb.1:1", "$w1", ["bb.1:0"], False, True],
        ["bb.2:0", "$w0", ["bb.1:1"], True, False],
    ]


def test_the_text_says_why(mirviz):
    lines = mirviz("defs", "-", "--target", "aarch64", stdin=TEXT).stdout.splitlines()
    assert lines[2].split() == ["bb.1:1", "$w1", "unique:", "defined", "at", "bb.1:0"]
