#include <skel/runtime.hpp>

int main() {
  const auto devices = skel::devices();
  return devices.size() == 1 && devices[0].name == "cpu" ? 0 : 1;
}
