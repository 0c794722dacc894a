// Library calls on memory of the current GPU. Each has finished when it returns.
#pragma once

#include <span>

void sortWithThrust(std::span<float> values);
float normWithCublas(std::span<const float> values);
