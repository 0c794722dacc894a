#pragma once

#include <numbers>

inline constexpr double height = 2;

inline double volume(double radius) { return std::numbers::pi * radius * radius * height; }
