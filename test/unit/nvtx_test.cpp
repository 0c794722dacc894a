// The CUDA back end under an NVTX tool, which this file plays.
#include "fixture.hpp"

#include <nvtx3/nvToolsExt.h>

#include <iostream>

namespace skel::test {
namespace {

nvtxDomainHandle_t createDomain(const char* name) {
  static int domain;
  std::cerr << name << ": ";
  return reinterpret_cast<nvtxDomainHandle_t>(&domain);
}

int pushRange(nvtxDomainHandle_t /*domain*/, const nvtxEventAttributes_t* attributes) {
  std::cerr << '<' << attributes->message.ascii;
  return 0;
}

int popRange(nvtxDomainHandle_t /*domain*/) {
  std::cerr << '>';
  return 0;
}

int attachTool(NvtxGetExportTableFunc_t exportTable) {
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  static_cast<const NvtxExportTableCallbacks*>(exportTable(NVTX_ETID_CALLBACKS))
      ->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size);
  *table[NVTX_CBID_CORE2_DomainCreateA] = reinterpret_cast<NvtxFunctionPointer>(createDomain);
  *table[NVTX_CBID_CORE2_DomainRangePushEx] = reinterpret_cast<NvtxFunctionPointer>(pushRange);
  *table[NVTX_CBID_CORE2_DomainRangePop] = reinterpret_cast<NvtxFunctionPointer>(popRange);
  return 1;
}

using Nvtx = MachineTest;

TEST_F(Nvtx, AToolSeesCallsByTheirLinesEvenIfTheyFail) {
  // NVTX looks for a tool once in a process.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  useDevices("gpu:0");
  const auto program = [] {
    InitializeInjectionNvtx2_fnptr = attachTool;
    Vector<Number> x(100, forbidden);
    add(0, x.size(), in(x), out(x));
    static_cast<void>(x.get(0));
    const Number addend = 1;
    errorOf([&] { call(addChecked, x.size(), {in(x), out(x)}, &addend); });
    std::_Exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "^skel: <app.cpp:7><host access><app.cpp:7>$");
}

}  // namespace
}  // namespace skel::test
