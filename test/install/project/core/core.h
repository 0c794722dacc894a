#pragma once

#include <cstddef>

std::size_t weightedSum();
std::size_t deviceCount();
