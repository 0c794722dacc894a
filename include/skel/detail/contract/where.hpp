#pragma once

namespace skel::detail {

/// A call's place in the user's source.
struct Where {
  /// Null where the place is not known.
  const char* file = nullptr;
  unsigned line = 0;

  /// As a default argument, the place of the call.
  static constexpr Where caller(const char* file = __builtin_FILE(), unsigned line = __builtin_LINE()) {
    return {file, line};
  }
};

}  // namespace skel::detail
