// Spells one job's Body (skel/detail/contract/body.hpp) and Program (skel/detail/contract/call.hpp).
#pragma once

#include "emit/Entries.h"
#include "plan/BodyPlan.h"

namespace skelc {

struct Body : BodyPlan {
  std::vector<const CompiledEntry*> compiled;
  std::string name = {};
  /// As Program::id.
  std::uint64_t id = 0;
};

/// In both, `@` stands for the Body's name.
std::string writeBody(const Body& body);
std::string writeProgram(const Body& body);

/// Equal for Bodies whose texts differ only in the numbers of their names, which depend on the file. `tables`
/// are the file's.
std::uint64_t idOf(const Body& body, const std::string& tables);

inline constexpr const char* lockstepHead = "template <std::size_t Lanes> SKEL_INLINE static void lockstep";

inline constexpr const char* combineSliceHead =
    "template <unsigned Kind> SKEL_INLINE static void combineSlice(const Context& context, const void* left, "
    "const void* right, void* result)";

/// The members that every Body starts with.
std::string writeHead(const BodyTraits& traits, const std::vector<std::string>& operands);

/// `capture` and `bind` are functions, or "nullptr".
std::string writeProgram(std::uint64_t id, const BodyTraits& traits, const std::string& capture,
                         const std::string& bind, std::size_t bindingCount, const std::string& origin,
                         const std::string& effects = "");

}  // namespace skelc
