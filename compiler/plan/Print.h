// What --print-after shows of the calls of a file, and of how they fuse.
#pragma once

#include "plan/Fusion.h"

namespace skelc {

void print(const std::vector<CallSite>& sites, llvm::raw_ostream& out);
void print(const Groups& groups, const std::vector<CallSite>& sites, llvm::raw_ostream& out);
void print(const Chains& chains, llvm::ArrayRef<File> files, llvm::raw_ostream& out);
void print(const FusionPlan& plan, llvm::raw_ostream& out);

}  // namespace skelc
