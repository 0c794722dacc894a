// Serves the host's own uses of a container that has a Placement: reading, writing, copying and resizing it.
// Storage calls these members with the container locked, and each of them locks the machine.
#pragma once

#include "memory/placement.hpp"

namespace skel::detail {

class HostAccess final : public Placement {
 public:
  HostAccess(const Storage& storage, Registry& registry) : Placement(storage, registry) {}

  /// A few freed blocks are kept, as every new result and every `fill` replaces a Placement.
  static void* operator new(std::size_t bytes);
  static void operator delete(void* memory) noexcept;

  void bringToHost(Storage& storage) override;
  void read(Storage& storage, std::size_t first, std::size_t count, void* target) override;
  void write(Storage& storage, std::size_t first, std::size_t count, const void* source) override;
  void copyTo(Storage& storage, Storage& copy) override;
  void resize(Storage& storage, std::size_t size, const void* value) override;

 private:
  class Scope;

  /// Lets the devices write the pending fill of a container that is too large for this process alone.
  void fillOnDevicesIfLarge(Storage& storage);
  void cloneInto(const Storage& storage, Storage& copy);
  /// Stops using the fill value, and writes to host memory the elements that nothing else holds.
  void retireFill(Storage& storage);
};

}  // namespace skel::detail
