"""Three-address code as textbooks write it. It is read into MIR with made-up opcodes, and printed back from that."""
