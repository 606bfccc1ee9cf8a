// Ask LLVM what it knows about a target's registers and opcodes, and write that down. See docs/target-tables.md.
//
//     generator list [TRIPLE...]     prints the registered targets, and which of them each triple selects
//     generator write FOLDER PROBE   writes one target's tables; PROBE is the hand-kept file's `probe`, as JSON
//
// The tables describe the probe's first triple, and every triple adds what depends on the system. Registers are
// written by number, since a tuple's name can be hundreds of characters long. It compiles against LLVM 13 and later.

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#if LLVM_VERSION_MAJOR >= 14
#include "llvm/MC/TargetRegistry.h"
#else
#include "llvm/Support/TargetRegistry.h"
#endif
#include <fstream>
#include <map>
#ifdef LLVM_ON_UNIX
#include <sys/wait.h>
#include <unistd.h>
#endif

using namespace llvm;
using Words = std::vector<std::string>;
using Numbers = std::vector<int64_t>;

// Calls whose parameters changed between releases. A build from between two releases may have either form.
template <class... Forms> struct Either : Forms... { using Forms::operator()...; };
template <class... Forms> Either(Forms...) -> Either<Forms...>;
#define FORM(Rank, ...) [&](auto *Self, Rank) -> decltype(__VA_ARGS__) { return __VA_ARGS__; }
#define EITHER(Object, New, Old) Either{FORM(int, Self->New), FORM(long, Self->Old)}(Object, 0)

[[noreturn]] static void fail(const Twine &Message) {
  errs() << Message << "\n";
  exit(1);
}

// LLVM has no way to ask whether a target implements a hook, and may crash in one that it does not.
static bool survives(function_ref<void()> Call) { return CrashRecoveryContext().RunSafely(Call); }

// The answer to a question, or nothing if it crashes. One that may damage the heap first is asked in a child process.
static std::string isolated(function_ref<std::string()> Question) {
  std::string Answer;
#ifdef LLVM_ON_UNIX
  int Pipe[2];
  pid_t Child = pipe(Pipe) ? -1 : fork();
  if (Child < 0)
    fail("cannot start a process");
  if (!Child) {
    close(STDERR_FILENO);
    alarm(20);
    _exit(survives([&] { Answer = Question(); }) && write(Pipe[1], Answer.data(), Answer.size()) < 0);
  }
  close(Pipe[1]);
  char Buffer[4096];
  for (ssize_t Size; (Size = read(Pipe[0], Buffer, sizeof Buffer)) > 0;)
    Answer.append(Buffer, Size);
  close(Pipe[0]);
  waitpid(Child, nullptr, 0);
#else
  survives([&] { Answer = Question(); });
#endif
  return Answer;
}

static std::string text(json::Value Value) { return formatv("{0}", Value).str(); }

static void save(const std::string &Path, const std::string &Text) {
  if (!(std::ofstream(Path, std::ios::binary) << Text << std::flush))
    fail("cannot write " + Path);
}

// A list of numbers as triples of first, count and step.
static json::Array runs(const Numbers &List) {
  json::Array Runs;
  for (size_t I = 0, End; I < List.size(); I = End) {
    int64_t Step = I + 1 < List.size() && List[I + 1] != List[I] ? List[I + 1] - List[I] : 1;
    for (End = I + 1; End < List.size() && List[End] - List[End - 1] == Step;)
      ++End;
    for (int64_t Number : {List[I], int64_t(End - I), Step})
      Runs.push_back(Number);
  }
  return Runs;
}

// The target that a triple selects, or else the one registered under its first word.
static const Target *findTarget(Triple &TT) {
  std::string Error;
  const Target *Found = TargetRegistry::lookupTarget("", TT, Error);
  return Found ? Found : TargetRegistry::lookupTarget(TT.getArchName().str(), TT, Error);
}

static std::pair<TargetMachine *, Function *> emptyFunction(StringRef Name, StringRef Cpu, StringRef Features) {
  Triple TT(Triple::normalize(Name));
  const Target *T = findTarget(TT);
  if (!T)
    fail("this LLVM has no target for " + Name);
  TargetMachine *TM = EITHER(T, createTargetMachine(TT, Cpu, Features, {}, {}),
                             createTargetMachine(TT.str(), Cpu, Features, {}, {}));
  if (!TM)
    fail("this LLVM generates no code for " + Name);
  auto *M = new Module("probe", *new LLVMContext);
  EITHER(M, setTargetTriple(TT), setTargetTriple(TT.str()));
  M->setDataLayout(TM->createDataLayout());
  auto *Signature = FunctionType::get(Type::getVoidTy(M->getContext()), false);
  return {TM, Function::Create(Signature, Function::ExternalLinkage, "probe", M)};
}

// Whether a back end is only an assembler so far, as Xtensa's is in LLVM 16.
static bool lacksCodeGenerator(StringRef Name) {
  return !isolated([&] {
    auto [TM, F] = emptyFunction(Name, "", "");
    const TargetSubtargetInfo *Subtarget = TM->getSubtargetImpl(*F);
    return Subtarget && Subtarget->getRegisterInfo() && Subtarget->getInstrInfo() ? "" : "lacks";
  }).empty();
}

// An empty function to ask the questions of. It lives until the program ends.
struct Probe {
  MachineFunction *MF;
  const TargetRegisterInfo *TRI;
  const TargetInstrInfo *TII;

  // A subtarget is a processor, or features that begin with a sign.
  Probe(const json::Object &Options, StringRef Name, StringRef Subtarget = "", bool FramePointer = false) {
    bool IsFeatures = Subtarget.find_first_of("+-") == 0;
    StringRef Cpu = IsFeatures || Subtarget.empty() ? *Options.getString("cpu") : Subtarget;
    auto [TM, F] = emptyFunction(Name, Cpu, IsFeatures ? Subtarget : "");
    F->addFnAttr("frame-pointer", FramePointer ? "all" : "none");
    for (auto &Attribute : *Options.getObject("attributes"))
      F->addFnAttr(Attribute.first, *Attribute.second.getAsString());
#if LLVM_VERSION_MAJOR >= 20
    auto *Info = new MachineModuleInfo(TM);
#else
    auto *Info = new MachineModuleInfo(static_cast<LLVMTargetMachine *>(TM));
#endif
    MF = &Info->getOrCreateMachineFunction(*F);
    TRI = MF->getSubtarget().getRegisterInfo();
    TII = MF->getSubtarget().getInstrInfo();
    newBlock();
    // Until this is known, AArch64 assumes that it needs a frame pointer.
    MF->getFrameInfo().setMaxCallFrameSize(0);
    EITHER(&MF->getRegInfo(), freezeReservedRegs(), freezeReservedRegs(*MF));
  }

  MachineBasicBlock *newBlock() const {
    MF->push_back(MF->CreateMachineBasicBlock());
    return &MF->back();
  }
  const TargetRegisterClass *operandClass(const MCInstrDesc &Desc, unsigned I) const {
    const TargetRegisterClass *RC = nullptr;
    survives([&] {
      RC = Either{FORM(int, Self->getRegClass(Desc, I)), FORM(long, Self->getRegClass(Desc, I, TRI, *MF))}(TII, 0);
    });
    return RC;
  }
  unsigned bits(const TargetRegisterClass *RC) const {
    return TRI->getRegSizeInBits(*RC)
#if LLVM_VERSION_MAJOR >= 18
        .getKnownMinValue()
#endif
        ;
  }
  bool isReserved(unsigned R) const { return MF->getRegInfo().isReserved(R); }
  std::string name(unsigned R) const {
    return R && R < TRI->getNumRegs() ? "$" + StringRef(TRI->getName(R)).lower() : "$noreg";
  }
  std::string name(const TargetRegisterClass *RC) const { return StringRef(TRI->getRegClassName(RC)).lower(); }
  template <class Range> std::string names(const Range &Registers) const {
    Words Names;
    for (unsigned R : Registers)
      Names.push_back(name(R));
    return join(Names, " ");
  }
  json::Array registersWhere(function_ref<bool(unsigned)> Holds) const {
    Numbers Found;
    for (unsigned R = 1; R < TRI->getNumRegs(); ++R)
      if (Holds(R))
        Found.push_back(R);
    return runs(Found);
  }
};

// An instruction's opcode and explicit uses, with `{register}`, `{slot}` and `{}` for a block to fill in.
static std::string asTemplate(const Probe &P, const MachineInstr &MI, Register Value = Register()) {
  Words Uses;
  bool Defines = false;
  for (unsigned I = 0; I < MI.getNumExplicitOperands(); ++I) {
    const MachineOperand &MO = MI.getOperand(I);
    if (Value && MO.isReg() && MO.getReg() == Value) {
      const TargetRegisterClass *Wanted = P.operandClass(MI.getDesc(), I), *RC = P.MF->getRegInfo().getRegClass(Value);
      if (MO.getSubReg() || !Wanted || none_of(*RC, [&](MCPhysReg R) { return Wanted->contains(R); }))
        return "";
      if (MO.isUse())
        Uses.push_back("{register}");
      Defines |= MO.isDef();
    } else if (MO.isFI() || MO.isMBB() || MO.isImm()) {
      Uses.push_back(MO.isFI() ? "{slot}" : MO.isMBB() ? "{}" : itostr(MO.getImm()));
    } else if (MO.isReg() && MO.isUse() && !MO.getReg().isVirtual()) {
      Uses.push_back(P.name(MO.getReg()));
    } else {
      return "";
    }
  }
  return (Defines ? "{register} = " : "") + P.TII->getName(MI.getOpcode()).str() + " " + join(Uses, ", ");
}

// The instruction that spills or reloads a class; empty unless one plain instruction does it.
static std::string spillCode(const Probe &P, const TargetRegisterClass *RC, bool Reload) {
  MachineBasicBlock &B = *P.newBlock();
  MachineFrameInfo &Frame = P.MF->getFrameInfo();
  int Slot = Frame.CreateSpillStackObject(P.TRI->getSpillSize(*RC), P.TRI->getSpillAlign(*RC));
  Register R = P.MF->getRegInfo().createVirtualRegister(RC);
#if LLVM_VERSION_MAJOR >= 16
#define SPILL(Hook, ...) EITHER(P.TII, Hook(__VA_ARGS__, Register()), Hook(__VA_ARGS__, P.TRI, Register()))
#else
#define SPILL(Hook, ...) P.TII->Hook(__VA_ARGS__, P.TRI)
#endif
  if (Reload)
    SPILL(loadRegFromStackSlot, B, B.end(), R, Slot, RC);
  else
    SPILL(storeRegToStackSlot, B, B.end(), R, false, Slot, RC);
  bool Plain = B.size() == 1 && Frame.getStackID(Slot) == TargetStackID::Default;
  return Plain ? asTemplate(P, B.front(), R) : "";
}

// If LLVM calls this opcode a plain load from or store to a stack slot: the operands of the register and of the slot,
// and 1 if a scale follows the slot. The other operands are zero.
static Numbers slotAccess(const Probe &P, const MCInstrDesc &Desc, ArrayRef<const TargetRegisterClass *> Classes) {
  static int Slot = P.MF->getFrameInfo().CreateSpillStackObject(8, Align(8));
  unsigned Count = Classes.size();
  if (Desc.mayLoad() == Desc.mayStore() || Count < 2)
    return {};
  for (unsigned At : {1, 0, 2})
    for (unsigned Value : {At ? 0 : Count - 1, 1u})
      for (bool Scaled : {false, true}) {
        if (At >= Count || At == Value || !Classes[Value] || !Classes[Value]->getNumRegs())
          continue;
        unsigned R = Classes[Value]->getRegister(0), Found = 0;
        survives([&] {
          MachineInstr *MI = P.MF->CreateMachineInstr(Desc, DebugLoc(), true);
          for (unsigned I = 0; I < Count; ++I)
            MI->addOperand(*P.MF, I == At      ? MachineOperand::CreateFI(Slot)
                                  : Classes[I] ? MachineOperand::CreateReg(I == Value ? R : 0, I < Desc.getNumDefs())
                                               : MachineOperand::CreateImm(Scaled && I == At + 1));
          int Index = -1;
          Found = Desc.mayLoad() ? P.TII->isLoadFromStackSlot(*MI, Index) : P.TII->isStoreToStackSlot(*MI, Index);
          Found = Index == Slot ? Found : 0;
        });
        if (Found == R)
          return {Value, At, Scaled};
      }
  return {};
}

// Whether the opcode alone shows that it runs under a condition. Elsewhere an operand does, and this has none.
static bool isAlwaysPredicated(const Probe &P, const MCInstrDesc &D) {
  bool Found = false;
  if (none_of(D.operands(), [](const MCOperandInfo &Operand) { return Operand.isPredicate(); }) && !D.isVariadic())
    survives([&] { Found = P.TII->isPredicated(*P.MF->CreateMachineInstr(D, DebugLoc(), true)); });
  return Found;
}

static json::Object describe(const Probe &P, const MCInstrDesc &D) {
  Words Flags, ClassNames;
  for (auto [Name, Holds] : std::initializer_list<std::pair<const char *, bool>>{
           {"barrier", D.isBarrier()}, {"terminator", D.isTerminator()}, {"branch", D.isBranch()},
           {"indirect_branch", D.isIndirectBranch()}, {"call", D.isCall()}, {"returns", D.isReturn()},
           {"loads", D.mayLoad()}, {"stores", D.mayStore()}, {"side_effects", D.hasUnmodeledSideEffects()},
           {"move", D.isMoveReg()}, {"move_immediate", D.isMoveImmediate()},
           {"rematerializable", D.isRematerializable()}, {"cheap", D.isAsCheapAsAMove()},
           {"compare", D.isCompare()}, {"predicable", D.isPredicable()}, {"predicated", isAlwaysPredicated(P, D)},
           {"convergent", D.isConvergent()}, {"fp_exception", D.mayRaiseFPException()},
#if LLVM_VERSION_MAJOR >= 15
           {"meta", D.isMetaInstruction()},
#endif
           {"not_duplicable", D.isNotDuplicable()}, {"delay_slot", D.hasDelaySlot()}})
    if (Holds)
      Flags.push_back(Name);
  std::map<std::string, json::Array> Lists;
  std::vector<const TargetRegisterClass *> Classes;
  for (const MCOperandInfo &Operand : D.operands()) {
    unsigned I = Classes.size();
    Classes.push_back(P.operandClass(D, I));
    ClassNames.push_back(Classes[I] ? P.name(Classes[I]) : "-");
    if (int Def = D.getOperandConstraint(I, MCOI::TIED_TO); Def >= 0)
      Lists["ties"].push_back(json::Array{Def, I});
    if (D.getOperandConstraint(I, MCOI::EARLY_CLOBBER) >= 0)
      Lists["early_clobbers"].push_back(I);
    if (Operand.isPredicate())
      Lists["predicates"].push_back(I);
    if (Operand.OperandType == MCOI::OPERAND_MEMORY)
      Lists["address"].push_back(I);
  }
  json::Object Facts{{"flags", join(Flags, " ")}, {"defs", D.getNumDefs()}, {"classes", join(ClassNames, " ")}};
  for (auto &[Key, List] : Lists)
    Facts[Key] = std::move(List);
#if LLVM_VERSION_MAJOR >= 16
  ArrayRef<MCPhysReg> Defs = D.implicit_defs(), Uses = D.implicit_uses();
#else
  ArrayRef<MCPhysReg> Defs(D.ImplicitDefs, D.getNumImplicitDefs()), Uses(D.ImplicitUses, D.getNumImplicitUses());
#endif
  if (!Defs.empty())
    Facts["implicit_defs"] = P.names(Defs);
  if (!Uses.empty())
    Facts["implicit_uses"] = P.names(Uses);
  if (Numbers Access = slotAccess(P, D, Classes); !Access.empty())
    Facts["slot_access"] = json::Array(Access);
  return Facts;
}

// One line for each set of opcodes that share their facts: the facts, a tab, and the names between spaces.
static std::string opcodes(const Probe &P, unsigned Begin, unsigned End) {
  std::map<std::string, Words> Groups;
  for (unsigned Opcode = Begin; Opcode < End; ++Opcode)
    Groups[text(describe(P, P.TII->get(Opcode)))].push_back(P.TII->getName(Opcode).str());
  std::string Lines;
  for (auto &[Facts, Names] : Groups)
    Lines += Facts + "\t " + join(Names, " ") + " .\n";
  return Lines;
}

// Each register has a first unit and a shape. A shape is a size, whether the register is artificial, its units
// counted from the first, and its parts as pairs of a sub-register index and a distance in register numbers.
static json::Object registers(const Probe &P, StringRef OwnUnits) {
  unsigned Count = P.TRI->getNumRegs(), UnitCount = P.TRI->getNumRegUnits();
  std::vector<unsigned> Sizes(Count);
  for (const TargetRegisterClass *RC : P.TRI->regclasses())
    for (MCPhysReg R : *RC)
      Sizes[R] = std::max(Sizes[R], P.bits(RC));
  std::map<unsigned, unsigned> AddedUnits;
  Regex HasOwnUnit(("^(" + OwnUnits + ")$").str());
  for (unsigned R = 1; R < Count && !OwnUnits.empty(); ++R)
    if (HasOwnUnit.match(P.name(R)))
      AddedUnits[R] = UnitCount++;
  Words Names{"$noreg"};
  Numbers FirstUnits{0}, ShapeNumbers{0};
  json::Array Shapes{json::Value(json::Array{0, false, "", ""})}, Indexes;
  std::map<std::string, unsigned> Seen;
  for (unsigned R = 1; R < Count; ++R) {
    Numbers Units;
    Words Offsets, Parts;
    for (MCRegUnitIterator Unit(R, P.TRI); Unit.isValid(); ++Unit)
      Units.push_back(static_cast<unsigned>(*Unit));
    for (MCSubRegIterator Part(R, P.TRI, true); Part.isValid(); ++Part)
      if (AddedUnits.count(*Part))
        Units.push_back(AddedUnits[*Part]);
    int64_t First = Units.empty() ? 0 : *std::min_element(Units.begin(), Units.end());
    for (int64_t Unit : Units)
      Offsets.push_back(itostr(Unit - First));
    for (MCSubRegIndexIterator Part(R, P.TRI); Part.isValid(); ++Part)
      Parts.push_back(utostr(Part.getSubRegIndex() - 1) + " " + itostr(int64_t(unsigned(Part.getSubReg())) - R));
#if LLVM_VERSION_MAJOR >= 20
    bool Artificial = P.TRI->isArtificial(R);
#else
    bool Artificial = false;
#endif
    json::Value Shape = json::Array{Sizes[R], Artificial, join(Offsets, " "), join(Parts, " ")};
    auto [Known, IsNew] = Seen.emplace(text(Shape), Shapes.size());
    if (IsNew)
      Shapes.push_back(Shape);
    Names.push_back(P.name(R));
    FirstUnits.push_back(First);
    ShapeNumbers.push_back(Known->second);
  }
  for (unsigned I = 1; I < P.TRI->getNumSubRegIndices(); ++I)
    Indexes.push_back(json::Array{P.TRI->getSubRegIndexName(I),
                                  utohexstr(P.TRI->getSubRegIndexLaneMask(I).getAsInteger()),
                                  int16_t(P.TRI->getSubRegIdxOffset(I)), int16_t(P.TRI->getSubRegIdxSize(I))});
  return json::Object{{"names", join(Names, " ")}, {"first_units", json::Array(FirstUnits)},
                      {"shape_numbers", json::Array(ShapeNumbers)}, {"shapes", std::move(Shapes)},
                      {"unit_count", UnitCount}, {"indexes", std::move(Indexes)},
                      {"constant", P.registersWhere([&](unsigned R) { return P.TRI->isConstantPhysReg(R); })}};
}

// What may differ from one system to the next: a class's size in bits, its slot's size and alignment, its spill code.
static json::Value storage(const Probe &P, const TargetRegisterClass *RC) {
  unsigned Size = P.TRI->getSpillSize(*RC);
  std::string Align = RC->isAllocatable() ? isolated([&] { return utostr(P.TRI->getSpillAlign(*RC).value()); }) : "";
  auto code = [&](bool Reload) {
    return Size && !Align.empty() ? isolated([&] { return spillCode(P, RC, Reload); }) : "";
  };
  return json::Array{P.bits(RC), Size, std::max(atoi(Align.c_str()), 1), code(false), code(true)};
}

static json::Array classes(const Probe &P) {
  json::Array All;
  for (const TargetRegisterClass *RC : P.TRI->regclasses()) {
    Numbers Subclasses, Members(RC->begin(), RC->end());
    for (const TargetRegisterClass *Other : P.TRI->regclasses())
      if (RC->hasSubClassEq(Other))
        Subclasses.push_back(Other->getID());
    ArrayRef<MCPhysReg> Raw = RC->getRawAllocationOrder(*P.MF);
    Numbers Order(Raw.begin(), Raw.end());
    All.push_back(json::Array{P.name(RC), runs(Members), runs(Order == Members ? Numbers() : Order), RC->isAllocatable(),
                              utohexstr(RC->getLaneMask().getAsInteger()), runs(Subclasses), storage(P, RC)});
  }
  return All;
}

static json::Object system(const json::Object &Options, StringRef Name, const json::Array &Classes) {
  Probe Plain(Options, Name);
  std::vector<Probe> Richer;
  for (const json::Value &Subtarget : *Options.getArray("subtargets"))
    Richer.emplace_back(Options, Name, *Subtarget.getAsString());
  Probe Framed(Options, Name, "", true);
  auto reserved = [&](unsigned R) {
    return Plain.isReserved(R) && all_of(Richer, [&](const Probe &P) { return P.isReserved(R); });
  };
  json::Object Facts{{"triple", Name},
                     {"reserved", Plain.registersWhere(reserved)},
                     {"optional", Plain.registersWhere([&](unsigned R) { return Plain.isReserved(R) && !reserved(R); })}};
  auto ask = [&](StringRef Key, function_ref<std::string()> Question) {
    if (std::string Answer = isolated(Question); !Answer.empty() && Answer.find("$noreg") != 0)
      Facts[Key] = Answer;
  };
  MachineFunction &MF = *Plain.MF;
  const TargetLowering *TLI = MF.getSubtarget().getTargetLowering();
  ask("callee_saved", [&] {
    Numbers Saved;
    for (const MCPhysReg *R = Plain.TRI->getCalleeSavedRegs(&MF); R && *R; ++R)
      Saved.push_back(*R);
    return Plain.names(Saved);
  });
  ask("mask", [&] {
    auto Masks = Plain.TRI->getRegMasks();
    auto Mask = find(Masks, Plain.TRI->getCallPreservedMask(MF, CallingConv::C));
    return Mask == Masks.end() ? "" : StringRef(Plain.TRI->getRegMaskNames()[Mask - Masks.begin()]).lower();
  });
  ask("stack_pointer", [&] { return Plain.name(TLI->getStackPointerRegisterToSaveRestore()); });
  ask("frame_pointer", [&] { return Plain.name(Framed.TRI->getFrameRegister(*Framed.MF)); });
  ask("return_address", [&] { return Plain.name(Plain.TRI->getRARegister()); });
  ask("exception_registers", [&] {
    return Plain.name(TLI->getExceptionPointerRegister(nullptr)) + " " +
           Plain.name(TLI->getExceptionSelectorRegister(nullptr));
  });
  ask("general_class", [&] {
    for (MVT Type : {TLI->getPointerTy(MF.getDataLayout()), MVT(MVT::i32), MVT(MVT::i16), MVT(MVT::i8)})
      if (TLI->isTypeLegal(Type))
        return Plain.name(TLI->getRegClassFor(Type));
    return std::string();
  });
  ask("jump", [&] {
    MachineBasicBlock *From = Plain.newBlock();
    Plain.TII->insertUnconditionalBranch(*From, Plain.newBlock(), DebugLoc());
    return From->size() == 1 ? asTemplate(Plain, From->front()) : "";
  });
  if (const TargetFrameLowering *Lowering = MF.getSubtarget().getFrameLowering())
    Facts["stack_alignment"] = int64_t(Lowering->getStackAlign().value());
  json::Object Storage;
  for (const TargetRegisterClass *RC : Plain.TRI->regclasses())
    if (json::Value Own = storage(Plain, RC); Own != Classes[RC->getID()].getAsArray()->back())
      Storage[Plain.name(RC)] = std::move(Own);
  Facts["storage"] = std::move(Storage);
  return Facts;
}

static void writeTables(const std::string &Folder, const json::Object &Options) {
  const json::Array &Triples = *Options.getArray("triples");
  Probe P(Options, *Triples[0].getAsString());
  unsigned FirstOwn = TargetOpcode::GENERIC_OP_END + 1;
  save(Folder + "/generic.tsv", opcodes(P, 0, FirstOwn));
  save(Folder + "/opcodes.tsv", opcodes(P, FirstOwn, P.TII->getNumOpcodes()));
  save(Folder + "/registers.json", text(registers(P, *Options.getString("own_units"))) + "\n");
  json::Object Masks;
  for (auto [Name, Bits] : zip(P.TRI->getRegMaskNames(), P.TRI->getRegMasks()))
    Masks[StringRef(Name).lower()] = P.registersWhere([Bits = Bits](unsigned R) { return Bits[R / 32] >> R % 32 & 1; });
  save(Folder + "/masks.json", text(std::move(Masks)) + "\n");
  json::Array Classes = classes(P), Systems;
  for (const json::Value &Name : Triples)
    Systems.push_back(system(Options, *Name.getAsString(), Classes));
  save(Folder + "/systems.json", text(std::move(Systems)) + "\n");
  save(Folder + "/classes.json", text(std::move(Classes)) + "\n");
}

static void list(ArrayRef<char *> Triples) {
  json::Array All;
  for (const Target &T : TargetRegistry::targets()) {
    Triple::ArchType Arch = Triple::getArchTypeForLLVMName(T.getName());
    const MCInstrInfo *Opcodes = T.createMCInstrInfo();
    json::Array Selected;
    for (char *Name : Triples)
      if (Triple TT(Triple::normalize(Name)); findTarget(TT) == &T)
        Selected.push_back(Name);
    StringRef Architecture = Arch ? Triple::getArchTypeName(Arch) : StringRef(T.getName());
    if (Opcodes && T.hasTargetMachine() && !lacksCodeGenerator(Architecture))
      All.push_back(json::Object{
          {"march", T.getName()}, {"backend", T.getBackendName()}, {"opcodes", Opcodes->getNumOpcodes()},
          {"architecture", Architecture}, {"triples", std::move(Selected)}});
  }
  outs() << text(json::Object{{"llvm", LLVM_VERSION_STRING}, {"targets", std::move(All)}}) << "\n";
}

int main(int Count, char **Arguments) {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  CrashRecoveryContext::Enable();
  StringRef Command = Count > 1 ? Arguments[1] : "";
  if (Command == "list")
    list(ArrayRef<char *>(Arguments + 2, Count - 2));
  else if (Command == "write" && Count == 4)
    writeTables(Arguments[2], *cantFail(json::parse(Arguments[3])).getAsObject());
  else
    fail("usage: generator list [TRIPLE...] | generator write FOLDER PROBE");
  return 0;
}
