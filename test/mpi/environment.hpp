#pragma once

#include "mpi/launcher.hpp"

#include <string>

namespace skel::detail::mpi {

/// `variables` is "NAME=VALUE NAME=VALUE".
inline Environment environmentOf(const std::string& variables) {
  return [all = ' ' + variables + ' '](const char* name) -> std::string_view {
    const std::size_t entry = all.find(' ' + std::string(name) + '=');
    if (entry == std::string::npos) return {};
    const std::size_t value = all.find('=', entry) + 1;
    return std::string_view(all).substr(value, all.find(' ', value) - value);
  };
}

}  // namespace skel::detail::mpi
