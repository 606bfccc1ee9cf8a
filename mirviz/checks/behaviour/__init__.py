"""Find the step that miscompiles a function, by running the code.

`builds` compiles a module and gives the MIR of its steps, `blame` judges those on an input that shows the fault, and
`search` chooses which to judge. `result` and `search` load no emulator.
"""
