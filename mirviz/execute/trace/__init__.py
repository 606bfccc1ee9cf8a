"""Run a function as it is at a step, and map the run back to that step's instructions.

    MIR ──markers──▶ MIR with a no-op after each instruction ──finish, run──▶ recorder ──▶ Trace

`machine_code.TracedStep` is the top. `model` and `state` need no emulator, so a saved trace shows without one.
"""
