# The gallery. The window opens on the first entry. Without `passes`, a sample gets the default ones.

- file: chain-reaction.aarch64.mir
  title: One pass opens the way for the next (AArch64)
  watch: opt-phis shows that %8 and %13 are just %2. Then machine-cse finds one square computed twice, csel-fold
    finds a select of that square and itself, and dce removes the compare.

- file: chain-reaction.x86.mir
  title: One pass opens the way for the next (x86)
  watch: opt-phis shows that %8 and %13 are just %2. Then machine-cse finds one square computed twice, csel-fold
    finds a select of that square and itself, and dce removes the compare.

- file: phi-web.aarch64.mir
  title: A web of PHIs with one value (AArch64)
  watch: '%3, %5 and %8 only pass %2 around two loops, so their web collapses at opt-phis. The counters merge different
    values and stay.'

- file: phi-web.x86.mir
  title: A web of PHIs with one value (x86)
  watch: '%3, %5 and %8 only pass %2 around two loops, so their web collapses at opt-phis. The counters merge different
    values and stay.'

- file: dead-phi-cycle.aarch64.mir
  title: A dead cycle of PHIs (AArch64)
  watch: '%2 and %5 merge different values, but only each other''s PHI reads them. opt-phis removes both, and dce
    then removes what fed them.'

- file: dead-phi-cycle.x86.mir
  title: A dead cycle of PHIs (x86)
  watch: '%2 and %5 merge different values, but only each other''s PHI reads them. opt-phis removes both, and dce
    then removes what fed them.'

- file: cse-after-phis.aarch64.mir
  title: machine-cse needs opt-phis first (AArch64)
  watch: The first machine-cse finds nothing, since %1 and %6 look like different values. After opt-phis the second
    one removes the multiplication in bb.3.
  passes: machine-cse,opt-phis,machine-cse,dce

- file: cse-after-phis.x86.mir
  title: machine-cse needs opt-phis first (x86)
  watch: The first machine-cse finds nothing, since %1 and %6 look like different values. After opt-phis the second
    one removes the multiplication in bb.3.
  passes: machine-cse,opt-phis,machine-cse,dce

- file: select-fold.aarch64.mir
  title: A select of one value (AArch64)
  watch: Both arms of the select lead back to the second argument, through copies. csel-fold leaves a COPY, and
    dce finds that nothing needs the compare.

- file: select-fold.x86.mir
  title: A select of one value (x86)
  watch: Both arms of the select lead back to the second argument, through copies. csel-fold leaves a COPY, and
    dce finds that nothing needs the compare.

- file: select-near-misses.aarch64.mir
  title: Selects that must not fold (AArch64)
  watch: The arms of each select look like one value. csel-fold leaves every one alone, and the events say why.
  passes: csel-fold

- file: select-near-misses.x86.mir
  title: Selects that must not fold (x86)
  watch: The arms of each select look like one value. csel-fold leaves every one alone, and the events say why.
  passes: csel-fold

- file: if-conversion.aarch64.mir
  title: LLVM makes a select of one value (AArch64)
  watch: LLVM's early-ifcvt turns the diamond into a select, its machine-cse makes the arms equal, and csel-fold
    removes the select. Needs llc.
  passes: llc:early-ifcvt,llc:machine-cse,csel-fold,dce

- file: if-conversion.x86.mir
  title: LLVM makes a select of one value (x86)
  watch: LLVM's early-ifcvt turns the diamond into a select, its machine-cse makes the arms equal, and csel-fold
    removes the select. Needs llc.
  passes: llc:early-ifcvt,llc:machine-cse,csel-fold,dce

- file: register-rich.aarch64.mir
  title: Hoisting pays only with registers to spare (AArch64)
  watch: 'hoist moves only the exclusive-or. On a register-rich target it moves six more, and seven values then
    cross the call: AArch64 preserves enough registers for them, and x86 has to spill.'
  passes: hoist,phi-elim,two-address,coalesce,color

- file: register-rich.x86.mir
  title: Hoisting pays only with registers to spare (x86)
  watch: 'hoist moves only the exclusive-or. On a register-rich target it moves six more, and seven values then
    cross the call: AArch64 preserves enough registers for them, and x86 has to spill.'
  passes: hoist,phi-elim,two-address,coalesce,color

- file: saved-registers.riscv.mir
  title: Values that outlive a call (RISC-V, RV32)
  watch: The pointer, the count and the sum cross the call, so color gives them s1, s2 and s3. Press J until two of them
    are spilled.
  passes: phi-elim,two-address,coalesce,color

- file: vector-groups.riscv.mir
  title: Groups of vector registers (RISC-V)
  watch: Each widening doubles a value's group, from one register to four, and a group must start at a multiple of its
    size. The mask must be in v0.
  passes: phi-elim,two-address,coalesce,color

- file: exercise.tac
  title: A textbook exercise to edit
  watch: It is three-address code. Press . to follow the allocator, J for one register fewer, Q to colour the graph
    yourself, and Ctrl+T to change the code.

- file: ssa/collatz.tac
  title: Liveness, dominators and SSA form, step by step
  watch: Press . to fill the table of live sets, and > for the next iteration. The next passes find the dominator tree,
    place PHIs and rename.
  passes: liveness,dominators,ssa

- file: ssa/lost-copy.tac
  title: The lost copy
  watch: phi-elim-naive overwrites a value that the code after the loop needs. Run the input and the last step with
    Shift+X, on 10, and compare.
  passes: ssa,copy-prop,phi-elim-naive

- file: ssa/swap.tac
  title: The swap problem
  watch: Two PHIs read each other, and phi-elim-naive copies one after the other. Run the input and the last step with
    Shift+X, on 1, and compare.
  passes: ssa,copy-prop,phi-elim-naive

- file: exercise.mir
  title: An exercise in MIR and SSA form
  watch: Its opcodes are made up, and its loop has two PHIs. Step through the passes to see them become copies.

- file: lessons/scaled-sum.tac
  title: Colouring, with a spill
  watch: Four values are live in the loop, and there are three registers. Press . for each decision of color, and > to
    skip to the spill.
  passes: color
  registers: 3

- file: lessons/scaled-sum.tac
  title: Linear scan, with a worse spill
  watch: linear-scan spills an interval that ends last, though the loop uses it. Press . to move the sweep line, and
    Alt+W to compare with color.
  passes: linear-scan
  registers: 3

- file: register-rich.aarch64.mir
  title: Real code with four registers (AArch64)
  watch: Three values live across each call, and only one of the four registers survives it. Press Alt+W and drag the
    sliders.
  passes: phi-elim,two-address,coalesce,color
  registers: 4

- file: register-rich.x86.mir
  title: Real code with four registers (x86)
  watch: Three values live across each call, and only one of the four registers survives it. Press Alt+W and drag the
    sliders.
  passes: phi-elim,two-address,coalesce,color
  registers: 4
