// A plug-in for llc 22 that adds a faulty IR pass, `plant-ir`, to the back end. In the function that -plant-ir-function
// names, the first `xor` becomes an `or`. Like a pass that a user has just written, it ignores -opt-bisect-limit.

#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"

using namespace llvm;

namespace {

cl::opt<std::string> After("plant-ir-after"), InFunction("plant-ir-function");

struct PlantIr : FunctionPass {
  static char ID;
  PlantIr() : FunctionPass(ID) {}
  bool runOnFunction(Function &F) override {
    for (Instruction &I : instructions(F))
      if (F.getName() == InFunction && I.getOpcode() == Instruction::Xor) {
        I.replaceAllUsesWith(BinaryOperator::CreateOr(I.getOperand(0), I.getOperand(1), "", I.getIterator()));
        I.eraseFromParent();
        return true;
      }
    return false;
  }
};
char PlantIr::ID;
RegisterPass<PlantIr> Registered("plant-ir", "Plant a fault in the IR");

RegisterTargetPassConfigCallback Added([](TargetMachine &, PassManagerBase &, TargetPassConfig *Config) {
  if (!After.empty())
    Config->insertPass(PassRegistry::getPassRegistry()->getPassInfo(After)->getTypeInfo(), &PlantIr::ID);
});

} // namespace
