#include "driver/Actions.h"
#include "driver/Crashes.h"
#include "driver/Installation.h"
#include "driver/Options.h"

#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/WithColor.h>

int main(int argc, char** argv) {
  const llvm::InitLLVM llvmRuntime(argc, argv);
  skelc::handleCrashes();

  auto options = skelc::parseOptions(argc, argv);
  llvm::Error error = options ? skelc::act(*options, skelc::Installation(argv[0])) : options.takeError();
  if (!error) return 0;
  llvm::handleAllErrors(std::move(error), [](const llvm::ErrorInfoBase& failure) {
    if (!failure.message().empty())
      llvm::WithColor::error(llvm::errs(), "skelc") << failure.message() << '\n';
  });
  return 1;
}
