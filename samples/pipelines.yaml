# LLVM's own pipeline, recorded from the C programs here by tools/record-samples. These open without LLVM.

- file: logs/fibonacci.aarch64.log
  title: LLVM turns PHIs into copies (AArch64)
  watch: phi-node-elimination puts copies on every edge into the loop. register-coalescer removes most, but the two
    values that change places still need theirs.

- file: logs/fibonacci.x86.log
  title: LLVM turns PHIs into copies (x86)
  watch: phi-node-elimination puts copies on every edge into the loop, and twoaddressinstruction adds more for the tied
    operands. register-coalescer removes most.

- file: logs/fibonacci.riscv.log
  title: LLVM turns PHIs into copies (RISC-V)
  watch: phi-node-elimination puts copies on every edge into the loop, and register-coalescer removes most. A zero is a
    copy of the register that always holds one.

- file: logs/across-a-call.aarch64.log
  title: LLVM spills around a call (AArch64)
  watch: Twelve values live across a call that preserves ten registers. greedy spills two, and prologepilog saves the
    ten.

- file: logs/across-a-call.x86.log
  title: LLVM spills around a call (x86)
  watch: Twelve values live across a call that preserves six registers. greedy spills six, and folds their reloads into
    the arithmetic.

- file: logs/across-a-call.riscv.log
  title: LLVM saves registers around a call (RISC-V)
  watch: Twelve values live across a call that preserves twelve registers, s0 to s11. The second greedy spills none, and
    prologepilog saves all twelve and ra.

- file: logs/interpreter.aarch64.log
  title: LLVM reshapes a switch (AArch64)
  watch: The switch is a tree of comparisons. early-ifcvt joins two of its cases with a select, and block-placement
    puts the blocks in their final order.

- file: logs/interpreter.x86.log
  title: LLVM reshapes a switch (x86)
  watch: The switch is a jump table. early-tailduplication gives every case its own copy of the indirect jump, so each
    case leads straight to the next.

- file: logs/interpreter.riscv.log
  title: LLVM reshapes a switch (RISC-V)
  watch: The switch is a jump table. early-tailduplication gives every case its own copy of the indirect jump, and
    riscv-opt-w-instrs removes a needless sign extension.

# IR is compiled when it is opened: by llc, or by the embedded LLVM where there is none.

- file: weighted-sums.ll
  title: LLVM compiles IR, with its reasons
  watch: machine-scheduler moves instructions within the loop. greedy then has more values than registers that survive
    the call, and splits some around it.
