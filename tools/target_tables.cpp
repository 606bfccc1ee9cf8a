// Ask LLVM what it knows about a target's registers and opcodes, and write that down as JSON.
//
//     target_tables PREFIX FEATURES TRIPLE [MORE_TRIPLES...]
//
// The tables describe the first triple. Every triple adds what depends on the system: reserved and callee-saved
// registers. FEATURES are the CPU features that bring more registers. Lists of names are written as one string,
// which Python reads much faster than an array. See docs/targets.md.

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include <fstream>
#include <map>

using namespace llvm;
using Words = std::vector<std::string>;

static std::string text(json::Value Value) { return formatv("{0}", Value).str(); }

// An empty function to ask the questions of. It lives until the program ends.
struct Probe {
  MachineFunction *MF;
  const TargetRegisterInfo *TRI;
  const TargetInstrInfo *TII;

  Probe(StringRef Name, StringRef Features = "", bool FramePointer = false) {
    Triple TT(Triple::normalize(Name));
    std::string Error;
    const Target *T = TargetRegistry::lookupTarget(TT, Error);
    if (!T)
      reportFatalUsageError(Twine(Error));
    TargetMachine *TM = T->createTargetMachine(TT, "", Features, {}, {});
    auto *M = new Module("probe", *new LLVMContext);
    M->setTargetTriple(TT);
    M->setDataLayout(TM->createDataLayout());
    auto *Signature = FunctionType::get(Type::getVoidTy(M->getContext()), false);
    Function *F = Function::Create(Signature, Function::ExternalLinkage, "probe", M);
    F->addFnAttr("frame-pointer", FramePointer ? "all" : "none");
    MF = &(new MachineModuleInfo(TM))->getOrCreateMachineFunction(*F);
    TRI = MF->getSubtarget().getRegisterInfo();
    TII = MF->getSubtarget().getInstrInfo();
    // Until this is known, AArch64 assumes that it needs a frame pointer.
    MF->getFrameInfo().setMaxCallFrameSize(0);
    MF->getRegInfo().freezeReservedRegs();
  }

  std::string name(MCRegister R) const { return R ? "$" + StringRef(TRI->getName(R)).lower() : "$noreg"; }
  std::string name(const TargetRegisterClass *RC) const { return StringRef(TRI->getRegClassName(RC)).lower(); }
  template <class Range> std::string names(const Range &Registers) const {
    return join(map_range(Registers, [&](MCRegister R) { return name(R); }), " ");
  }
  template <class Test> std::string registersWhere(Test Holds) const {
    return names(make_filter_range(seq(1u, TRI->getNumRegs()), Holds));
  }
};

// The instruction that spills or reloads a class, as a template; empty unless one plain instruction does it.
static std::string spillCode(const Probe &P, const TargetRegisterClass *RC, bool Reload) {
  MachineBasicBlock *Block = P.MF->CreateMachineBasicBlock();
  P.MF->push_back(Block);
  MachineFrameInfo &Frame = P.MF->getFrameInfo();
  int Slot = Frame.CreateSpillStackObject(P.TRI->getSpillSize(*RC), P.TRI->getSpillAlign(*RC));
  Register Value = P.MF->getRegInfo().createVirtualRegister(RC);
  // LLVM has no way to ask whether a class can be spilled, and may crash on one that cannot.
  bool Survived = CrashRecoveryContext().RunSafely([&] {
    if (Reload)
      P.TII->loadRegFromStackSlot(*Block, Block->end(), Value, Slot, RC, Register());
    else
      P.TII->storeRegToStackSlot(*Block, Block->end(), Value, false, Slot, RC, Register());
  });
  if (!Survived || Block->size() != 1 || Frame.getStackID(Slot) != TargetStackID::Default)
    return "";
  const MachineInstr &MI = Block->front();
  Words Uses;
  for (const MachineOperand &MO : MI.explicit_operands()) {
    if (MO.isReg() && MO.getReg() == Value) {
      const TargetRegisterClass *Wanted = P.TII->getRegClass(MI.getDesc(), MO.getOperandNo());
      if (MO.getSubReg() || !Wanted || none_of(*RC, [&](MCPhysReg R) { return Wanted->contains(R); }))
        return "";
      if (MO.isUse())
        Uses.push_back("{register}");
    } else {
      Uses.push_back(MO.isFI() ? "{slot}" : MO.isImm() ? itostr(MO.getImm()) : P.name(MO.getReg().asMCReg()));
    }
  }
  return (Reload ? "{register} = " : "") + P.TII->getName(MI.getOpcode()).str() + " " + join(Uses, ", ");
}

// Where a stack slot stands in this opcode when LLVM calls it a plain load from or store to that slot.
static std::optional<unsigned> slotOperand(const Probe &P, const MCInstrDesc &Desc) {
  if (Desc.mayLoad() == Desc.mayStore() || Desc.getNumOperands() < 2)
    return {};
  int Slot = P.MF->getFrameInfo().CreateSpillStackObject(8, Align(8));
  bool X86 = P.MF->getTarget().getTargetTriple().isX86();
  unsigned At = X86 && Desc.mayStore() ? 0 : 1;
  MachineInstr *MI = P.MF->CreateMachineInstr(Desc, DebugLoc(), true);
  for (unsigned I = 0; I < Desc.getNumOperands(); ++I) {
    const TargetRegisterClass *RC = P.TII->getRegClass(Desc, I);
    Register R = RC && I == (At ? 0 : Desc.getNumOperands() - 1) ? RC->getRegister(0) : MCRegister();
    MI->addOperand(*P.MF, I == At ? MachineOperand::CreateFI(Slot)
                          : RC    ? MachineOperand::CreateReg(R, I < Desc.getNumDefs())
                                  : MachineOperand::CreateImm(X86 && I == At + 1));
  }
  bool Plain = Desc.mayLoad() ? P.TII->isLoadFromStackSlot(*MI, Slot) : P.TII->isStoreToStackSlot(*MI, Slot);
  return Plain ? std::optional(At) : std::nullopt;
}

static json::Object describe(const Probe &P, const MCInstrDesc &D) {
  Words Flags, Classes;
  for (auto [Name, Holds] : std::initializer_list<std::pair<const char *, bool>>{
           {"barrier", D.isBarrier()}, {"terminator", D.isTerminator()}, {"branch", D.isBranch()},
           {"indirect_branch", D.isIndirectBranch()}, {"call", D.isCall()}, {"returns", D.isReturn()},
           {"loads", D.mayLoad()}, {"stores", D.mayStore()}, {"side_effects", D.hasUnmodeledSideEffects()},
           {"move", D.isMoveReg()}, {"move_immediate", D.isMoveImmediate()},
           {"rematerializable", D.isRematerializable()}, {"cheap", D.isAsCheapAsAMove()},
           {"compare", D.isCompare()}, {"predicable", D.isPredicable()},
           {"convergent", D.isConvergent()}, {"fp_exception", D.mayRaiseFPException()},
           {"meta", D.isMetaInstruction()}, {"not_duplicable", D.isNotDuplicable()}})
    if (Holds)
      Flags.push_back(Name);
  std::map<std::string, json::Array> Lists;
  for (auto [I, Operand] : enumerate(D.operands())) {
    const TargetRegisterClass *RC = P.TII->getRegClass(D, I);
    Classes.push_back(RC ? P.name(RC) : "-");
    if (int Def = D.getOperandConstraint(I, MCOI::TIED_TO); Def >= 0)
      Lists["ties"].push_back(json::Array{Def, I});
    if (D.getOperandConstraint(I, MCOI::EARLY_CLOBBER) >= 0)
      Lists["early_clobbers"].push_back(I);
    if (Operand.isPredicate())
      Lists["predicates"].push_back(I);
    if (Operand.OperandType == MCOI::OPERAND_MEMORY)
      Lists["address"].push_back(I);
  }
  json::Object Facts{{"flags", join(Flags, " ")}, {"defs", D.getNumDefs()}, {"classes", join(Classes, " ")}};
  for (auto &[Key, List] : Lists)
    Facts[Key] = std::move(List);
  if (!D.implicit_defs().empty())
    Facts["implicit_defs"] = P.names(D.implicit_defs());
  if (!D.implicit_uses().empty())
    Facts["implicit_uses"] = P.names(D.implicit_uses());
  if (auto At = slotOperand(P, D))
    Facts["slot_operand"] = *At;
  return Facts;
}

// One line for each set of opcodes that share their facts: the facts, a tab, and the names between spaces.
static void writeOpcodes(const Probe &P, unsigned Begin, unsigned End, const std::string &Path) {
  std::map<std::string, Words> Groups;
  for (unsigned Opcode = Begin; Opcode < End; ++Opcode)
    Groups[text(describe(P, P.TII->get(Opcode)))].push_back(P.TII->getName(Opcode).str());
  std::ofstream Out(Path);
  for (auto &[Facts, Names] : Groups)
    Out << Facts << "\t " << join(Names, " ") << " .\n";
}

static json::Array registers(const Probe &P) {
  json::Array All;
  std::map<unsigned, unsigned> UpperUnits;
  for (unsigned R = 1; R < P.TRI->getNumRegs(); ++R) {
    Words Units, Parts;
    for (MCRegUnit Unit : P.TRI->regunits(R))
      Units.push_back(utostr(static_cast<unsigned>(Unit)));
    // LLVM gives $xmm6, $ymm6 and $zmm6 one unit, yet a Windows call preserves only the first.
    for (MCPhysReg Part : P.TRI->subregs_inclusive(R))
      if (StringRef(P.TRI->getName(Part)).drop_front().starts_with("MM") && *P.TRI->getName(Part) > 'X')
        Units.push_back(utostr(P.TRI->getNumRegUnits() + UpperUnits.emplace(Part, UpperUnits.size()).first->second));
    for (MCSubRegIndexIterator Part(R, P.TRI); Part.isValid(); ++Part)
      Parts.push_back(P.TRI->getSubRegIndexName(Part.getSubRegIndex()) + (" " + P.name(Part.getSubReg())));
    unsigned Size = 0;
    for (const TargetRegisterClass *RC : P.TRI->regclasses())
      if (RC->contains(R))
        Size = std::max<unsigned>(Size, P.TRI->getRegSizeInBits(*RC).getKnownMinValue());
    All.push_back(json::Array{P.name(R), Size, P.TRI->isArtificial(R), join(Units, " "), join(Parts, " ")});
  }
  return All;
}

static json::Array classes(const Probe &P) {
  json::Array All;
  for (const TargetRegisterClass *RC : P.TRI->regclasses()) {
    APInt Subclasses(P.TRI->getNumRegClasses(), 0);
    for (const TargetRegisterClass *Other : P.TRI->regclasses())
      Subclasses.setBitVal(Other->getID(), RC->hasSubClassEq(Other));
    std::string Members = P.names(*RC), Order = P.names(RC->getRawAllocationOrder(*P.MF));
    bool Allocatable = RC->isAllocatable();
    All.push_back(json::Array{
        P.name(RC), Members, Order == Members ? "" : Order, P.TRI->getRegSizeInBits(*RC).getKnownMinValue(),
        P.TRI->getSpillSize(*RC), Allocatable ? P.TRI->getSpillAlign(*RC).value() : 1, Allocatable,
        RC->getLaneMask().getAsInteger(), toString(Subclasses, 16, false),
        Allocatable ? spillCode(P, RC, false) : "", Allocatable ? spillCode(P, RC, true) : ""});
  }
  return All;
}

static json::Object system(StringRef Name, StringRef Features) {
  Probe Plain(Name), Full(Name, Features), Framed(Name, Features, true);
  auto reserved = [](const Probe &P, unsigned R) { return P.MF->getRegInfo().isReserved(R); };
  std::vector<MCPhysReg> Saved;
  for (const MCPhysReg *R = Plain.TRI->getCalleeSavedRegs(Plain.MF); *R; ++R)
    Saved.push_back(*R);
  auto Masks = Plain.TRI->getRegMasks();
  auto Mask = find(Masks, Plain.TRI->getCallPreservedMask(*Plain.MF, CallingConv::C)) - Masks.begin();
  return json::Object{
      {"reserved", Plain.registersWhere([&](unsigned R) { return reserved(Full, R); })},
      {"optional", Plain.registersWhere([&](unsigned R) { return reserved(Plain, R) && !reserved(Full, R); })},
      {"frame", Plain.registersWhere([&](unsigned R) { return reserved(Framed, R) && !reserved(Full, R); })},
      {"callee_saved", Plain.names(Saved)},
      {"mask", StringRef(Plain.TRI->getRegMaskNames()[Mask]).lower()}};
}

int main(int Count, char **Arguments) {
  if (Count < 4)
    reportFatalUsageError("usage: target_tables PREFIX FEATURES TRIPLE...");
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  CrashRecoveryContext::Enable();
  std::string Prefix = Arguments[1];
  Probe P(Arguments[3]);

  unsigned FirstOwn = TargetOpcode::GENERIC_OP_END + 1;
  writeOpcodes(P, 0, FirstOwn, Prefix + ".generic.tsv");
  writeOpcodes(P, FirstOwn, P.TII->getNumOpcodes(), Prefix + ".opcodes.tsv");

  json::Array Indexes;
  for (unsigned I = 1; I < P.TRI->getNumSubRegIndices(); ++I)
    Indexes.push_back(json::Array{P.TRI->getSubRegIndexName(I), P.TRI->getSubRegIndexLaneMask(I).getAsInteger(),
                                  int16_t(P.TRI->getSubRegIdxOffset(I)), int16_t(P.TRI->getSubRegIdxSize(I))});
  json::Object Masks, Systems;
  for (auto [Name, Bits] : zip(P.TRI->getRegMaskNames(), P.TRI->getRegMasks()))
    Masks[StringRef(Name).lower()] = P.registersWhere([Bits = Bits](unsigned R) { return Bits[R / 32] >> R % 32 & 1; });
  for (int I = 3; I < Count; ++I)
    Systems[Arguments[I]] = system(Arguments[I], Arguments[2]);
  std::ofstream(Prefix + ".registers.json")
      << text(json::Object{{"registers", registers(P)},
                           {"indexes", std::move(Indexes)},
                           {"constant", P.registersWhere([&](unsigned R) { return P.TRI->isConstantPhysReg(R); })},
                           {"systems", std::move(Systems)}})
      << "\n";
  std::ofstream(Prefix + ".masks.json") << text(std::move(Masks)) << "\n";
  std::ofstream(Prefix + ".classes.json") << text(classes(P)) << "\n";
  return 0;
}
