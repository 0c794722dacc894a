// SKEL_DEVICES=auto: keeps a Learner for each call site and size, and times the calls that it asks for.
// Every member needs the machine locked.
#pragma once

#include "memory/registry.hpp"
#include "plan/learner.hpp"

#include <map>

namespace skel::detail {

/// A device alone, and its time in seconds.
struct Speed {
  std::size_t device;
  double seconds;
};

/// Weights in proportion to the devices' speeds. Empty unless that promises to beat `best` clearly.
std::vector<Share> sharesBySpeed(std::span<const Speed> speeds, double best);

class Tuner {
 public:
  explicit Tuner(Registry& registry) : registry_(registry) {}

  /// Calls `runOn` once, which returns whether it has waited for the devices. The containers are locked.
  void run(const Call& call, const std::function<bool(Shares)>& runOn);

  /// What was chosen, for the profile.
  [[nodiscard]] std::string report() const;

 private:
  struct Site {
    std::string file;
    unsigned line;
    std::size_t count;
    std::vector<std::vector<Share>> options;
    Learner learner{options.size()};
    bool hasWeighed = false;
  };
  /// The line, the class of the size, and the addresses of the file's name and the Program.
  using Key = std::tuple<unsigned, std::size_t, std::uintptr_t, std::uintptr_t>;

  Site& siteOf(const Call& call);
  [[nodiscard]] std::vector<std::vector<Share>> firstOptions(const Call& call) const;
  [[nodiscard]] std::size_t bytesToMove(const Call& call, Shares shares) const;
  void weigh(Site& site) const;
  void waitFor(Shares shares) const;
  [[nodiscard]] std::string describe(Shares shares) const;

  Registry& registry_;
  Machine& machine_ = registry_.machine();
  std::map<Key, Site> sites_;
  /// For each option of the call under way.
  std::vector<std::size_t> missing_;
};

}  // namespace skel::detail
