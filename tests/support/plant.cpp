// A plug-in for llc 22 that plants one silent fault in a function, as a mistake in a real pass would.
//
//   llc-22 -load plant.so -plant-after=machine-cse -plant-function=f -plant-kind=opcode -plant-seed=3
//
// -plant-after adds a pass named `plant` to the pipeline. -plant-inside makes one of LLVM's own passes faulty instead,
// also under -run-pass. With -plant-verbose, a line on standard error shows the instruction that was changed.
// With -plant-if-changed, the pass is faulty only where it changes something, so that -opt-bisect-limit can skip it.

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#include <cstring>
#include <functional>
#include <map>
#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;

namespace {

cl::opt<std::string> After("plant-after"), InFunction("plant-function"), Kind("plant-kind");
cl::opt<unsigned> Seed("plant-seed");
cl::opt<bool> Verbose("plant-verbose"), IfChanged("plant-if-changed");

// Each kind of fault looks at one instruction, and returns the change to make, or nothing if it does not apply.
using Change = std::function<void()>;

const TargetInstrInfo &infoOf(MachineInstr &MI) { return *MI.getMF()->getSubtarget().getInstrInfo(); }
const TargetRegisterInfo &registersOf(MachineInstr &MI) { return *MI.getMF()->getSubtarget().getRegisterInfo(); }

bool isPlainUse(MachineOperand &MO) {
  if (!MO.isReg() || !MO.isUse() || !MO.getReg() || MO.isUndef() || MO.isTied() || MO.getSubReg())
    return false;
  return MO.getReg().isVirtual() || !MO.getParent()->getMF()->getRegInfo().isReserved(MO.getReg());
}

bool areInterchangeable(MachineInstr &MI, Register A, Register B) {
  if (A == B || A.isVirtual() != B.isVirtual())
    return false;
  auto &MRI = MI.getMF()->getRegInfo();
  if (A.isVirtual())
    return MRI.getRegClassOrNull(A) && MRI.getRegClassOrNull(A) == MRI.getRegClassOrNull(B);
  return registersOf(MI).getMinimalPhysRegClass(A) == registersOf(MI).getMinimalPhysRegClass(B);
}

Change wrongImmediate(MachineInstr &MI) {
  if (MI.isTerminator() || MI.isCall() || !isTargetSpecificOpcode(MI.getOpcode()) || MI.mayLoadOrStore())
    return {};
  for (MachineOperand &MO : MI.explicit_operands())
    if (MO.isImm() && MO.getImm() > 1 && !infoOf(MI).getName(MI.getOpcode()).starts_with("LEA"))
      return [&MO] { MO.setImm(MO.getImm() ^ 1); };
  return {};
}

Change wrongOffset(MachineInstr &MI) {
  if (!MI.mayLoadOrStore() || MI.isCall() || MI.isTerminator())
    return {};
  bool IsX86 = MI.getMF()->getSubtarget().getTargetTriple().isX86();
  for (unsigned I = 1; I < MI.getNumExplicitOperands(); ++I) {
    unsigned Offset = IsX86 ? I + 2 : I; // x86 has base, scale, index, offset
    if (MI.getOperand(I).isImm() && Offset < MI.getNumExplicitOperands() && MI.getOperand(Offset).isImm())
      return [&MO = MI.getOperand(Offset), IsX86] { MO.setImm(MO.getImm() + (IsX86 ? 4 : 1)); };
  }
  return {};
}

Change wrongOpcode(MachineInstr &MI) {
  static const std::pair<StringRef, StringRef> Twins[] = {
      {"ADD", "SUB"}, {"SUB", "ADD"}, {"XOR", "OR"},     {"EOR", "ORR"},   {"AND", "OR"},    {"AND", "ORR"},
      {"SHR", "SAR"}, {"SAR", "SHR"}, {"MOVZX", "MOVSX"}, {"MOVSX", "MOVZX"}, {"UBFM", "SBFM"}, {"SBFM", "UBFM"},
      {"LSR", "ASR"}, {"CSEL", "CSINC"}, {"MADD", "MSUB"}, {"INC", "DEC"}};
  const TargetInstrInfo &TII = infoOf(MI);
  StringRef Name = TII.getName(MI.getOpcode());
  for (auto [From, To] : Twins) {
    if (!Name.starts_with(From))
      continue;
    std::string Twin = (To + Name.drop_front(From.size())).str();
    for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode)
      if (TII.getName(Opcode) == Twin && TII.get(Opcode).getNumOperands() == MI.getDesc().getNumOperands())
        return [&MI, &TII, Opcode] { MI.setDesc(TII.get(Opcode)); };
  }
  return {};
}

Change swappedOperands(MachineInstr &MI) {
  if (MI.isCommutable() || MI.isPHI())
    return {};
  for (MachineOperand &A : MI.explicit_operands())
    for (MachineOperand &B : MI.explicit_operands())
      if (isPlainUse(A) && isPlainUse(B) && areInterchangeable(MI, A.getReg(), B.getReg()))
        return [&A, &B] {
          Register First = A.getReg();
          A.setReg(B.getReg());
          B.setReg(First);
          A.setIsKill(false);
          B.setIsKill(false);
        };
  return {};
}

// Reads a register that an earlier instruction of the block read without killing it.
Change wrongRegister(MachineInstr &MI) {
  if (MI.isPHI())
    return {};
  for (MachineOperand &MO : MI.explicit_operands())
    for (MachineInstr *Earlier = MI.getPrevNode(); isPlainUse(MO) && Earlier; Earlier = Earlier->getPrevNode()) {
      if (Earlier->isPHI() || Earlier->isCall())
        break;
      for (MachineOperand &Other : Earlier->explicit_operands())
        if (isPlainUse(Other) && !Other.isKill() && areInterchangeable(MI, MO.getReg(), Other.getReg()))
          return [&MO, &Other] {
            MO.setReg(Other.getReg());
            MO.setIsKill(false);
          };
    }
  return {};
}

Change droppedStore(MachineInstr &MI) {
  if (!MI.mayStore() || MI.isCall() || MI.getNumExplicitDefs() || MI.memoperands_empty())
    return {};
  return [&MI] { MI.eraseFromParent(); };
}

// Drops an instruction that writes a register which it also reads, so that no use loses its def.
Change droppedUpdate(MachineInstr &MI) {
  if (MI.getNumExplicitDefs() != 1 || MI.isPHI() || !MI.readsRegister(MI.getOperand(0).getReg(), &registersOf(MI)))
    return {};
  return [&MI] { MI.eraseFromParent(); };
}

Change reversedCondition(MachineInstr &MI) {
  const TargetInstrInfo &TII = infoOf(MI);
  MachineBasicBlock &Block = *MI.getParent(), *Taken = nullptr, *Other = nullptr;
  SmallVector<MachineOperand, 4> Condition;
  if (!MI.isConditionalBranch() || TII.analyzeBranch(Block, Taken, Other, Condition) || Condition.empty() ||
      TII.reverseBranchCondition(Condition))
    return {};
  return [&TII, &Block, Taken, Other, Condition] {
    TII.removeBranch(Block);
    TII.insertBranch(Block, Taken, Other, Condition, DebugLoc());
  };
}

Change swappedArms(MachineInstr &MI) {
  if (!MI.isPHI() || MI.getNumOperands() < 5)
    return {};
  MachineInstr *Next = MI.getNextNode();
  if (!Next || !Next->isPHI() || Next->getOperand(2).getMBB() != MI.getOperand(2).getMBB() ||
      !areInterchangeable(MI, MI.getOperand(1).getReg(), Next->getOperand(1).getReg()))
    return {};
  return [&A = MI.getOperand(1), &B = Next->getOperand(1)] {
    Register First = A.getReg();
    A.setReg(B.getReg());
    B.setReg(First);
  };
}

// Moves a store below the load that follows it.
Change sunkStore(MachineInstr &MI) {
  if (!droppedStore(MI) || !MI.all_defs().empty())
    return {};
  for (MachineInstr *Later = MI.getNextNode(); Later; Later = Later->getNextNode()) {
    if (Later->isCall() || Later->isTerminator())
      return {};
    for (MachineOperand &MO : MI.all_uses())
      if (MO.getReg() && (Later->modifiesRegister(MO.getReg(), &registersOf(MI)) ||
                          Later->killsRegister(MO.getReg(), &registersOf(MI))))
        return {};
    if (Later->mayLoad() && Later->mayAlias(static_cast<AAResults *>(nullptr), MI, false))
      return [&MI, Later] { MI.getParent()->splice(std::next(Later->getIterator()), MI.getParent(), &MI); };
  }
  return {};
}

Change wrongSlot(MachineInstr &MI) {
  MachineFrameInfo &Frame = MI.getMF()->getFrameInfo();
  for (MachineOperand &MO : MI.explicit_operands())
    for (int Slot = 0; MO.isFI() && MO.getIndex() >= 0 && MI.mayLoad() && Slot < Frame.getObjectIndexEnd(); ++Slot)
      if (Slot != MO.getIndex() && !Frame.isDeadObjectIndex(Slot) &&
          Frame.getObjectSize(Slot) == Frame.getObjectSize(MO.getIndex()))
        return [&MO, Slot] { MO.setIndex(Slot); };
  return {};
}

// Restores two callee-saved registers from each other's slots.
Change swappedRestores(MachineInstr &MI) {
  auto Restores = [](MachineInstr *Each) { return Each && Each->getFlag(MachineInstr::FrameDestroy) && Each->mayLoad(); };
  MachineInstr *Next = MI.getNextNode();
  while (Next && Next->isMetaInstruction())
    Next = Next->getNextNode();
  if (!Restores(&MI) || !Restores(Next) || !MI.getNumExplicitDefs() || !Next->getNumExplicitDefs())
    return {};
  return [&A = MI.getOperand(MI.getNumExplicitDefs() - 1), &B = Next->getOperand(Next->getNumExplicitDefs() - 1)] {
    Register First = A.getReg();
    A.setReg(B.getReg());
    B.setReg(First);
  };
}

bool plant(MachineFunction &MF) {
  static const std::map<std::string, Change (*)(MachineInstr &)> Kinds = {
      {"immediate", wrongImmediate}, {"offset", wrongOffset},          {"opcode", wrongOpcode},
      {"operands", swappedOperands}, {"register", wrongRegister},      {"store", droppedStore},
      {"update", droppedUpdate},     {"condition", reversedCondition}, {"phi", swappedArms},
      {"order", sunkStore},          {"slot", wrongSlot},              {"restore", swappedRestores}};
  if (MF.getName() != InFunction)
    return false;
  std::vector<std::pair<MachineInstr *, Change>> Found;
  for (MachineBasicBlock &Block : MF)
    for (MachineInstr &MI : Block) {
      bool IsFrameCode = MI.getFlag(MachineInstr::FrameSetup) || MI.getFlag(MachineInstr::FrameDestroy);
      if (MI.isMetaInstruction() || MI.isInlineAsm() || infoOf(MI).isFrameInstr(MI) || IsFrameCode != (Kind == "restore"))
        continue;
      if (Change Each = Kinds.at(Kind)(MI))
        Found.emplace_back(&MI, Each);
    }
  if (Found.empty())
    return false;
  auto &[MI, Apply] = Found[Seed % Found.size()];
  if (Verbose)
    errs() << "planted in bb." << MI->getParent()->getNumber() << ": " << *MI;
  Apply();
  return true;
}

struct Plant : MachineFunctionPass {
  static char ID;
  Plant() : MachineFunctionPass(ID) {}
  bool runOnMachineFunction(MachineFunction &MF) override { return plant(MF); }
};
char Plant::ID;
RegisterPass<Plant> Registered("plant", "Plant a fault");

const PassInfo &passNamed(StringRef Name) {
  if (const PassInfo *Found = PassRegistry::getPassRegistry()->getPassInfo(Name))
    return *Found;
  report_fatal_error("there is no pass " + Name, false);
}

RegisterTargetPassConfigCallback Added([](TargetMachine &, PassManagerBase &, TargetPassConfig *Config) {
  if (!After.empty())
    Config->insertPass(passNamed(After).getTypeInfo(), &Plant::ID);
});

// LLVM's pass classes are private to their files, so the only way into one is its virtual table (Itanium ABI).
bool (*Original)(MachineFunctionPass *, MachineFunction &);

bool runAndPlant(MachineFunctionPass *Pass, MachineFunction &MF) {
  bool Changed = Original(Pass, MF);
  return ((Changed || !IfChanged) && plant(MF)) || Changed;
}

void makeFaulty(const std::string &Name) {
  auto Member = &Plant::runOnMachineFunction;
  uintptr_t Offset;
  std::memcpy(&Offset, &Member, sizeof Offset);
  auto *Table = *reinterpret_cast<char **>(passNamed(Name).createPass());
  auto *Entry = reinterpret_cast<decltype(Original) *>(Table + (Offset & ~uintptr_t(1)));
  uintptr_t Page = sysconf(_SC_PAGESIZE);
  mprotect(reinterpret_cast<void *>(uintptr_t(Entry) & -Page), Page, PROT_READ | PROT_WRITE);
  Original = std::exchange(*Entry, runAndPlant);
}

cl::opt<std::string> Inside("plant-inside", cl::callback([](const std::string &Name) { makeFaulty(Name); }));

} // namespace
