#include "mpi/cuda_awareness.hpp"

#include <skel/error.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

namespace skel::detail::mpi {
namespace {

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

}  // namespace

std::optional<bool> parseMpiCuda(std::string_view text) {
  const std::string_view value = trimmed(text);
  if (value.empty()) return std::nullopt;
  if (value == "0" || value == "1") return value == "1";
  throw Error("SKEL_MPI_CUDA=\"" + std::string(text) +
              "\": allowed is 1 (the MPI library takes GPU addresses) or 0 (copy through host memory)");
}

bool answersAtRunTime(std::string_view version) {
  const auto isAtLeast = [&](std::string_view library, int firstMajor) {
    if (!version.starts_with(library)) return false;
    const std::string_view number = trimmed(version.substr(library.size()));
    int major = 0;
    std::from_chars(number.begin(), number.end(), major);
    return major >= firstMajor;
  };
  return isAtLeast("Open MPI v", 5) || isAtLeast("MPICH Version:", 4);
}

bool needsGpuAtStart(const Environment& environment) {
  // Omni-Path, Intel's Ethernet fabric and MVAPICH2 each have a switch of their own. A user who vouches for
  // any other library gets the order that suits them all.
  constexpr std::array switches{"PSM2_CUDA", "PSM3_CUDA", "MV2_USE_CUDA", "SKEL_MPI_CUDA"};
  return std::ranges::any_of(switches, [&](const char* name) { return trimmed(environment(name)) == "1"; });
}

}  // namespace skel::detail::mpi
