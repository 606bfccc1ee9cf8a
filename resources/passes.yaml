# LLVM's machine passes. A row is `short name: [what it is for, LLVM's long name, other long names...]`.
# The long names are how crash traces, and some banners, name a pass. A pass that LLVM gives no short name has one
# made up here. The phases are in pipeline order; a pass that runs more than once stands in the first of its phases.

anywhere: Anywhere

phases:
  Instruction selection:
    x86-isel: [Turns IR into x86 instructions, X86 DAG->DAG Instruction Selection]
    aarch64-isel: [Turns IR into AArch64 instructions, AArch64 Instruction Selection]
    arm-isel: [Turns IR into ARM or Thumb instructions, ARM Instruction Selection]
    riscv-isel: [Turns IR into RISC-V instructions, RISC-V DAG->DAG Pattern Instruction Selection, RISCV DAG->DAG Pattern Instruction Selection]
    isel: [Turns IR into the target's instructions, SelectionDAGISelPass]
    irtranslator: [Turns IR into generic machine instructions for GlobalISel, IRTranslator]
    x86-prelegalizer-combiner: [Simplifies generic instructions before they are made legal, X86PreLegalizerCombiner]
    aarch64-prelegalizer-combiner: [Simplifies generic instructions before they are made legal, AArch64PreLegalizerCombiner]
    aarch64-O0-prelegalizer-combiner: [Makes the few simplifications that unoptimized code needs, AArch64O0PreLegalizerCombiner]
    riscv-prelegalizer-combiner: [Simplifies generic instructions before they are made legal, RISCVPreLegalizerCombiner]
    loadstore-opt: [Merges neighbouring generic stores into wider ones, LoadStoreOpt]
    localizer: [Moves constants next to their uses to keep their live ranges short, Localizer]
    legalizer: [Rewrites operations and types that the target lacks into ones that it has, Legalizer]
    aarch64-postlegalizer-combiner: [Simplifies what legalizing left behind, AArch64PostLegalizerCombiner]
    riscv-postlegalizer-combiner: [Simplifies what legalizing left behind, RISCVPostLegalizerCombiner]
    aarch64-postlegalizer-lowering: [Turns shuffles and other generic forms into AArch64 pseudos, AArch64PostLegalizerLowering]
    regbankselect: [Decides for each value whether it lives in integer or floating-point registers, RegBankSelect]
    instruction-select: [Replaces generic instructions with the target's own, InstructionSelect]
    aarch64-post-select-optimize: [Drops unused flag results and needless copies between classes, AArch64 Post Select Optimizer]
    reset-machine-function: [Discards the code if GlobalISel gave up so that SelectionDAG can start again, ResetMachineFunction]
    x86-cleanup-local-dynamic-tls: [Computes the thread-local base address once for the function, Local Dynamic TLS Access Clean-up]
    aarch64-local-dynamic-tls-cleanup: [Computes the thread-local base address once for the function, AArch64 Local Dynamic TLS Access Clean-up]
    x86-global-base-reg: [Sets up the register that position-independent code finds globals with, X86 PIC Global Base Reg Initialization]
    x86argumentstackrebase: [Gives stack arguments their own base register in a realigned frame, Argument Stack Rebase]
    finalize-isel: [Expands pseudos that need blocks of their own, Finalize ISel and expand pseudo-instructions]

  SSA optimization:
    x86-domain-reassignment: [Moves chains of bit operations into mask registers where that is cheaper, X86 Domain Reassignment Pass]
    aarch64-machine-sme-abi: [Saves and restores the matrix state around calls, Machine SME ABI pass]
    aarch64-sme-peephole-opt: [Cancels pairs of switches into and out of streaming mode, SME Peephole Optimization pass]
    riscv-vector-peephole: [Folds masks and merges into vector instructions, RISC-V Vector Peephole Optimization, RISC-V Fold Masks]
    riscv-fold-mem-offset: [Moves an added constant into the offsets of loads and stores, RISC-V Fold Memory Offset]
    early-tailduplication: [Copies small blocks into their predecessors to save jumps, Early Tail Duplication, EarlyTailDuplicatePass]
    opt-phis: [Removes PHIs that carry one value and dead PHI cycles, Optimize machine instruction PHIs, OptimizePHIsPass]
    stack-coloring: [Lets variables with separate lifetimes share stack space, Merge disjoint stack slots]
    localstackalloc: [Gives far stack objects a nearer base register, Local Stack Slot Allocation, LocalStackSlotAllocationPass]
    dead-mi-elimination: [Removes instructions whose results nothing reads, Remove dead machine instructions, DeadMachineInstructionElimPass]
    aarch64-condopt: [Adjusts neighbouring comparisons so that one can serve two branches, AArch64 Condition Optimizer]
    aarch64-ccmp: [Joins chained branches into one with conditional compares, AArch64 Conditional Compares]
    machine-combiner: [Reassociates and fuses arithmetic to shorten the critical path, Machine InstCombiner]
    aarch64-cond-br-tuning: [Branches on the flags that an earlier instruction could set anyway, AArch64 Conditional Branch Tuning]
    early-ifcvt: [Runs both arms of a short branch and picks the result with a select, Early If-Conversion, EarlyIfConverterPass]
    early-if-predicator: [Replaces a short branch with predicated instructions, Early If-predicator]
    x86-cmov-conversion: [Turns a conditional move back into a branch where that should be faster, X86 cmov Conversion]
    aarch64-stp-suppress: [Marks stores that would be slower as a pair, AArch64 Store Pair Suppression]
    aarch64-simdinstr-opt: [Replaces vector instructions that are slow on this processor, AArch64 SIMD instructions optimization pass]
    aarch64-stack-tagging-pre-ra: [Prepares the base pointers of tagged stack objects, AArch64 Stack Tagging PreRA]
    early-machinelicm: [Moves what does not change in a loop out of it, Early Machine Loop Invariant Code Motion]
    machine-cse: [Reuses a result that a dominating instruction has, Machine Common Subexpression Elimination]
    machine-sink: [Moves an instruction down to the only path that needs it, Machine code sinking, MachineSinkingPass]
    peephole-opt: ["Folds loads, constants and copies into their users, and drops needless compares", Peephole Optimizations, PeepholeOptimizerPass]
    aarch64-mi-peephole-opt: [Splits wide constants over two instructions and drops needless extensions, AArch64 MI Peephole Optimization pass]
    riscv-opt-w-instrs: [Removes sign extensions that the W instructions make needless, RISC-V Optimize W Instructions]
    riscv-sextw-removal: [Removes sign extensions of values that are extended already, RISCV sext.w Removal]
    riscv-strip-w-suffix: [Uses the compressible 64-bit form where only the low half is read, RISCV Strip W Suffix]
    lrshrink: [Moves an instruction up to its operands where that frees registers, Live Range Shrink]
    x86-fixup-setcc: [Clears a register before SETcc instead of extending it after, X86 Fixup SetCC]
    x86-optimize-leas: [Reuses addresses that an LEA has computed, X86 LEA Optimize]
    x86-cf-opt: [Passes stack arguments with pushes, X86 Optimize Call Frame, X86CallFrameOptimizationPass]
    x86-avoid-sfb: [Splits a wide copy that would wait for a narrower store, X86 Avoid Store Forwarding Blocks, X86AvoidStoreForwardingBlocksPass]
    x86-suppress-apx-for-relocation: [Keeps the extra APX registers out of instructions that the linker rewrites, X86 Suppress APX features for relocation]
    x86-slh: [Masks loaded values on mispredicted paths, X86 speculative load hardening]
    x86-flags-copy-lowering: [Replaces copies of EFLAGS with saved conditions and tests, X86 EFLAGS copy lowering]
    x86-dyn-alloca-expander: [Chooses how each variable-sized allocation moves the stack pointer, X86 DynAlloca Expander]
    tilepreconfig: [Places the load of the AMX tile configuration, Tile Register Pre-configure, X86PreTileConfigPass]
    x86-fast-pre-tile-config: [Places AMX tile configurations for the fast allocator, Fast Tile Register Preconfigure]
    aarch64-dead-defs: [Sends results that nothing reads to the zero register, AArch64 Dead register definitions]
    pipeliner: [Overlaps the iterations of a loop, Modulo Software Pipelining]
    arm-mve-vpt-opts: [Prepares hardware loops and simplifies vector predicates, ARM MVE TailPred and VPT Optimisation Pass]
    mlx-expansion: [Splits multiply-accumulates that would stall, ARM MLA / MLS expansion pass]
    arm-prera-ldst-opt: [Brings loads and stores together so that they can pair, ARM pre- register allocation load / store optimization pass]
    a15-sd-optimizer: [Avoids mixing S and D registers on the Cortex-A15, ARM A15 S->D optimizer]
    riscv-prera-expand-pseudo: [Expands address pseudos into pairs of instructions, RISC-V Pre-RA pseudo instruction expansion pass, RISCV Pre-RA pseudo instruction expansion pass]
    riscv-merge-base-offset: [Folds an offset into the address of a global, RISC-V Merge Base Offset, RISCV Merge Base Offset]
    riscv-vl-optimizer: [Shortens vector lengths to what the users need, RISC-V VL Optimizer]
    riscv-prera-zilsd-opt: [Brings word loads and stores together so that they can pair, RISC-V pre-allocation Zilsd load/store optimization]
    riscv-insert-read-write-csr: [Switches the rounding mode around instructions that need their own, RISC-V Insert Read/Write CSR Pass]
    riscv-insert-write-vxrm: [Sets the fixed-point rounding mode where it changes, RISC-V Insert Write VXRM Pass]
    riscv-lpad-setup: [Sets the label that an indirect branch's target checks, RISC-V Landing Pad Setup]
    riscv-vmv0-elimination: [Copies each vector mask to v0, RISC-V VMV0 Elimination]

  Leaving SSA:
    detect-dead-lanes: [Marks the parts of registers that are never read or never written, Detect Dead Lanes]
    init-undef: [Gives an undefined operand a register where it must not share one with the result, Init Undef Pass]
    processimpdefs: [Replaces IMPLICIT_DEFs with undef flags on their uses, Process Implicit Definitions, ProcessImplicitDefsPass]
    phi-node-elimination: [Replaces PHIs with copies in the predecessors, Eliminate PHI nodes for register allocation, PHIEliminationPass]
    twoaddressinstruction: [Makes tied operands share a register by copying, Two-Address instruction pass]
    register-coalescer: [Joins the two sides of a copy where they do not interfere, Register Coalescer, Simple Register Coalescing]
    aarch64-post-coalescer-pass: [Removes the barriers that kept some copies from being joined, AArch64 Post Coalescer pass]
    rename-independent-subregs: [Splits a register whose parts have nothing to do with each other, Rename Disconnected Subregister Components]
    machine-scheduler: [Orders each block's instructions for latency and register pressure, Machine Instruction Scheduler]

  Register allocation:
    livedebugvars: [Sets debug values aside until registers are assigned, Debug Variable Analysis]
    livestacks: [Starts the record of when each spill slot is in use, Live Stack Slot Analysis]
    virtregmap: [Starts the table from virtual to physical registers, Virtual Register Map]
    liveregmatrix: [Starts the record of when each physical register is taken, Live Register Matrix]
    greedy: ["Chooses a register for each value, splitting and spilling live ranges as needed", Greedy Register Allocator, RAGreedyPass]
    regallocbasic: [Chooses registers in order of spill weight and never splits, Basic Register Allocator]
    regallocpbqp: [Chooses registers by solving one cost problem for the whole function, PBQP Register Allocator]
    regallocfast: [Chooses registers block by block and spills what lives across blocks, Fast Register Allocator]
    x86-tile-config: [Writes the shapes of the allocated AMX tiles into their configuration, Tile Register Configure]
    x86-fast-tile-config: [Writes the shapes of the allocated AMX tiles into their configuration, Fast Tile Register Configure]
    virtregrewriter: [Writes the chosen registers into the code and drops copies that became needless, Virtual Register Rewriter]
    riscv-insert-vsetvli: [Sets the vector length and type where they change, RISC-V Insert VSETVLI pass, RISCV Insert VSETVLI pass]
    riscv-dead-defs: [Sends results that nothing reads to the zero register, RISC-V Dead register definitions]
    regallocscoringpass: [Scores the allocation when a model is being trained, Register Allocation Pass Scoring]
    stack-slot-coloring: [Lets spills with separate lifetimes share a slot, Stack Slot Coloring]

  After allocation:
    machine-cp: [Reads a copy's source in place of its result and removes dead copies, Machine Copy Propagation Pass, MachineCopyPropagationPass]
    machinelicm: [Moves reloads and constants that do not change in a loop out of it, Machine Loop Invariant Code Motion]
    aarch64-copyelim: [Removes a move of a value that a branch has shown the register to hold, AArch64 Redundant Copy Elimination]
    riscv-copyelim: [Removes a move of a value that a branch has shown the register to hold, RISC-V Redundant Copy Elimination, RISCV Redundant Copy Elimination]
    aarch64-a57-fp-load-balancing: [Spreads multiply chains over odd and even registers for the Cortex-A57, A57 FP Anti-dependency breaker]
    x86-lower-tile-copy: [Copies AMX tiles through the stack, X86 Lower Tile Copy]
    x86-fp-stackifier: [Maps x87 values onto the register stack, X86 FP Stackifier]
    x86-lvi-load: [Fences loads whose values an attacker could inject, X86 Load Value Injection (LVI) Load Hardening]
    removeredundantdebugvalues: [Removes debug values that repeat what is known, Remove Redundant DEBUG_VALUE analysis]
    fixup-statepoint-caller-saved: [Spills collected pointers that a call would overwrite, Fixup Statepoint Caller Saved]
    postra-machine-sink: [Moves a copy down to the only successor that needs it, PostRA Machine Sink, PostRAMachineSinkingPass]
    shrink-wrap: [Finds the smallest part of the function that needs a frame, Shrink Wrapping analysis]
    prologepilog: ["Lays out the frame, saves callee-saved registers and turns stack objects into offsets", Prologue/Epilogue Insertion & Frame Finalization, PrologEpilogInserterPass]
    machine-latecleanup: [Removes a load of a constant or address that the register still holds, Machine Late Instructions Cleanup Pass, MachineLateInstrsCleanupPass]
    branch-folder: [Merges equal ends of blocks and removes needless branches and blocks, Control Flow Optimizer]
    tailduplication: [Copies small blocks into their predecessors to save jumps, Tail Duplication, TailDuplicatePass]
    postrapseudos: [Turns each COPY into a real move, Post-RA pseudo instruction expansion pass, ExpandPostRAPseudosPass]
    x86-expand-pseudo: ["Expands returns, tail calls and other pseudos", X86 pseudo instruction expansion pass]
    aarch64-expand-pseudo: ["Expands wide constants, addresses, returns and other pseudos", AArch64 pseudo instruction expansion pass]
    arm-pseudo: [Expands wide constants and other pseudos, ARM pseudo instruction expansion pass]
    riscv-post-ra-expand-pseudo: [Expands constants and addresses that were kept whole for the allocator, RISC-V post-regalloc pseudo instruction expansion pass]
    aarch64-ldst-opt: [Pairs loads and stores and folds address updates into them, AArch64 load / store optimization pass]
    arm-ldst-opt: [Joins loads and stores into multiple ones, ARM load / store optimization pass]
    riscv-load-store-opt: [Pairs loads and stores, RISC-V Load / Store Optimizer]
    kcfi: [Checks the type of the callee before each indirect call, Insert KCFI indirect call checks]
    aarch64-speculation-hardening: [Masks values on mispredicted paths, AArch64 speculation hardening pass]
    aarch64-falkor-hwpf-fix-late: [Renames base registers that would confuse the Falkor prefetcher, Falkor HW Prefetch Fix Late Phase]
    arm-execution-domain-fix: [Picks VFP or NEON forms so that values stay in one unit, ARM Execution Domain Fix]
    thumb2-reduce-size: [Uses 16-bit encodings where they fit, Thumb2 instruction size reduce pass]
    if-converter: [Replaces short branches with predicated instructions, If Converter]
    thumb2-it: [Opens an IT block before predicated instructions, Thumb IT blocks insertion pass]
    arm-mve-vpt: [Opens a VPT block before predicated vector instructions, MVE VPT block insertion pass]
    post-RA-sched: [Orders instructions again now that spills and registers are known, Post RA top-down list latency scheduler, PostRASchedulerPass]
    postmisched: [Orders instructions again now that spills and registers are known, PostRA Machine Instruction Scheduler, PostMachineSchedulerPass]
    gc-analysis: [Records safe points and roots for a garbage collector, Analyze Machine Code For Garbage Collection]

  Layout and emission:
    block-placement: [Orders the blocks so that likely paths fall through, Branch Probability Basic Block Placement, MachineBlockPlacementPass]
    fentry-insert: [Adds a call of the profiler's hook at the entry, Insert fentry calls, FEntryInserterPass]
    xray-instrumentation: [Leaves room for XRay's tracing at entry and exits, Insert XRay ops]
    patchable-function: [Leaves room at the entry for patching at run time, Implement the 'patchable-function' attribute]
    x86-execution-domain-fix: [Picks integer or floating-point forms so that vectors stay in one unit, X86 Execution Dependency Fix]
    break-false-deps: [Clears a register first where a partial write would wait for its old value, BreakFalseDeps]
    x86-indirect-branch-tracking: [Marks the targets of indirect branches with ENDBR, X86 Indirect Branch Tracking]
    x86-issue-vzero-upper: [Clears the upper vector halves before code that may use SSE, X86 vzeroupper inserter]
    x86-fixup-bw-insts: [Widens byte and word moves to avoid partial writes, X86 Byte/Word Instruction Fixup]
    x86-pad-short-functions: [Delays very early returns on the Atom, X86 Atom pad short functions]
    x86-fixup-leas: [Chooses between LEA and ADD for this processor, X86 LEA Fixup]
    x86-fixup-inst-tuning: [Swaps instructions for equal ones that are faster or shorter here, X86 Fixup Inst Tuning]
    x86-fixup-vector-constants: [Shrinks vector constants with broadcasts and extending loads, X86 Fixup Vector Constants]
    x86-compress-evex: [Uses shorter encodings where EVEX is not needed, Compressing EVEX instrs when possible, Compressing EVEX instrs to VEX encoding when possible]
    x86-discriminate-memops: [Gives each memory access its own debug location for profiling, X86 Discriminate Memory Operands]
    x86-insert-prefetch: [Adds the prefetches that a profile asks for, X86 Insert Cache Prefetches]
    x86-insert-x87-wait: [Makes x87 exceptions arrive at once under strict floating point, X86 insert wait instruction]
    aarch64-redundantcondbranch: [Removes a conditional branch whose outcome is fixed, AArch64 Redundant Conditional Branch Elimination]
    aarch64-fix-cortex-a53-835769-pass: [Separates a load or store from a multiply-accumulate on the Cortex-A53, Workaround A53 erratum 835769 pass]
    aarch64-ptrauth: [Signs the return address and checks it, AArch64 Pointer Authentication]
    aarch64-branch-targets: [Marks the targets of indirect branches with BTI, AArch64 Branch Targets]
    arm-branch-targets: [Marks the targets of indirect branches with BTI, ARM Branch Targets]
    riscv-indirect-branch-tracking: [Marks the targets of indirect branches with landing pads, RISC-V Indirect Branch Tracking]
    arm-block-placement: [Moves blocks so that hardware loops branch forwards, ARM block placement]
    arm-optimize-barriers: [Removes a memory barrier that repeats the one before, optimise barriers pass]
    arm-fix-cortex-a57-aes-1742098: [Guards the inputs of AES instructions on the Cortex-A57, ARM fix for Cortex-A57 AES Erratum 1742098]
    arm-cp-islands: [Places constants within reach of their loads and sizes branches, ARM constant island placement and branch shortening pass]
    arm-low-overhead-loops: [Finishes hardware loops or turns them back into branches, ARM Low Overhead Loops pass]
    riscv-late-branch-opt: [Removes a conditional branch whose outcome is fixed, RISC-V Late Branch Optimisation Pass]
    riscv-make-compressible: [Adds a copy where that lets several instructions be compressed, RISC-V Make Compressible, RISCV Make Compressible]
    riscv-move-merge: [Joins pairs of moves into one instruction, RISC-V Zcmp move merging pass]
    riscv-push-pop-opt: [Joins a pop with the return after it, RISC-V Zcmp Push/Pop optimization pass]
    riscv-expand-pseudo: [Expands the remaining pseudos, RISC-V pseudo instruction expansion pass, RISCV pseudo instruction expansion pass]
    riscv-expand-atomic-pseudo: [Expands atomic operations into loops, RISC-V atomic pseudo instruction expansion pass, RISCV atomic pseudo instruction expansion pass]
    branch-relaxation: [Lengthens branches that cannot reach their targets, Branch relaxation pass]
    aarch64-jump-tables: [Uses the smallest entries that each jump table allows, AArch64 Compress Jump Tables]
    funclet-layout: [Keeps the blocks of each exception handler together, Contiguously Lay Out Funclets]
    remove-loads-into-fake-uses: [Removes reloads that only keep a variable visible to the debugger, Remove Loads Into Fake Uses]
    stackmap-liveness: [Records the live registers at each patch point, StackMap Liveness Analysis]
    livedebugvalues: [Carries the locations of variables across blocks, Live DEBUG_VALUE analysis]
    machine-sanmd: [Records the size of stack arguments for sanitizers, Machine Sanitizer Binary Metadata, MachineSanitizerBinaryMetadataPass]
    machine-outliner: [Moves repeated sequences into functions of their own, Machine Outliner]
    machine-function-splitter: [Moves cold blocks to a section of their own, Machine Function Splitter Transformation]
    cfi-fixup: [Keeps unwind information right where the layout mixes framed and frameless blocks, Insert CFI remember/restore state instructions]
    stack-frame-layout: [Reports the frame's layout as a remark, Stack Frame Layout Analysis, StackFrameLayoutAnalysisPass]
    x86-seses: [Fences every memory access and branch against speculation, X86 Speculative Execution Side Effect Suppression]
    x86-retpoline-thunks: [Makes the thunks that stand in for indirect branches, X86 Indirect Thunks]
    x86-return-thunks: [Replaces returns with jumps to a thunk, X86 Return Thunks]
    cfi-instr-inserter: [Corrects unwind information at the starts of blocks, Check CFA info and insert CFI instructions if needed]
    x86-lvi-ret: [Replaces returns with a fenced pop and jump, X86 Load Value Injection (LVI) Ret-Hardening]
    pseudo-probe-inserter: [Adds profile probes at calls, Pseudo Probe Inserter]
    x86-asm-printer: [Writes the assembly or object code, X86 Assembly Printer]
    aarch64-asm-printer: [Writes the assembly or object code, AArch64 Assembly Printer]
    arm-asm-printer: [Writes the assembly or object code, ARM Assembly Printer]
    riscv-asm-printer: [Writes the assembly or object code, RISC-V Assembly Printer, RISCV Assembly Printer]

  Anywhere:
    slotindexes: [Numbers the instructions so that live ranges can name places, Slot index numbering, SlotIndexesAnalysis]
    liveintervals: [Works out where each value is live, Live Interval Analysis, LiveIntervalsAnalysis]
    livevars: [Marks the last use of each value as killed, Live Variable Analysis, LiveVariablesAnalysis]
    unreachable-mbb-elimination: [Removes blocks that nothing leads to, Remove unreachable machine basic blocks, UnreachableMachineBlockElimPass]
    unpack-mi-bundles: [Dissolves bundles into single instructions, Unpack machine instruction bundles]
    aarch64-sls-hardening: [Stops speculation past returns and indirect branches, AArch64 sls hardening pass]
    arm-sls-hardening: [Stops speculation past returns and indirect branches, ARM sls hardening pass]
    aarch64-indirect-thunks: [Makes the thunks that hardened indirect calls go through, AArch64 Indirect Thunks]
    arm-indirect-thunks: [Makes the thunks that hardened indirect calls go through, ARM Indirect Thunks]
    x86-win-fixup-buffer-security-check: [Checks the stack cookie inline on Windows, X86 Windows Fixup Buffer Security Check]

# Passes that only analyse, print or check, by short or long name. They are not steps.
bookkeeping:
  [
    machinedomtree, machinepostdomtree, machine-domfrontier, machine-loops, machine-cycles, machine-trace-metrics,
    machine-block-freq, lazy-machine-block-freq, machine-opt-remark-emitter, machine-region-info, machine-uniformity,
    edge-bundles, spill-code-placement, reaching-defs-analysis, reaching-deps-analysis, cseinfo, gisel-known-bits,
    machineinstr-printer, mir-printer, machineverifier,
    MachineFunction Printer, MIR Printing Pass, Verify generated machine code, MachineVerifierPass, PrintMIRPass,
    FreeMachineFunctionPass,
  ]

# The back end's passes on IR, each with what it is for. Any other is described by its long name.
ir:
  input: The IR that the back end received
  pre-isel-intrinsic-lowering: Replaces intrinsics that selection does not handle
  atomic-expand: Rewrites atomic operations that the target lacks, often as loops
  loop-simplify: Gives each loop a preheader, one back edge and exits of its own
  canon-freeze: Moves freeze instructions off induction variables
  loop-reduce: Chooses induction variables that suit the target's addressing modes
  mergeicmps: Merges chains of comparisons into a memcmp
  expand-memcmp: Turns a short memcmp into loads and comparisons
  unreachableblockelim: Deletes blocks that cannot be reached
  consthoist: Computes costly constants once, and shares them
  partially-inline-libcalls: Uses an instruction for sqrt where it cannot set errno
  scalarize-masked-mem-intrin: Turns masked loads and stores that the target lacks into branches
  expand-reductions: Turns vector reductions that the target lacks into shuffles
  interleaved-access: Turns wide loads and shuffles into interleaved accesses
  select-optimize: Turns a select into a branch where that should be faster
  simplifycfg: Merges blocks and simplifies branches
  type-promotion: Widens narrow arithmetic to the width of a register
  codegenprepare: Sinks addresses and comparisons to their uses, since selection sees one block at a time
  dwarf-eh-prepare: Turns resume into a call to the unwinder
  stack-protector: Adds a guard against overflows of the stack frame
