"""Register allocation in SSA form: spill first, colour without failing, and only then replace the PHIs."""
