"""Run compiled functions in an emulator, and compare them with a reference.

    IR ──compilers──▶ object ─┐
    MIR ──finish────▶ object ─┴─link─▶ Program ──run(Input)──▶ RunOutcome

`differential` is the top: it generates inputs, compares two builds, rules out undefined runs and shrinks a witness.
"""
