// Saves a grey picture. For one source file of a program, as it holds stb's implementation.
#pragma once

#include <skel/skel.hpp>

#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image_write.h>

#include <cstdint>
#include <stdexcept>
#include <string>

using Picture = skel::Matrix<std::uint8_t>;

inline void savePng(const std::string& path, const Picture& picture) {
  const int width = static_cast<int>(picture.cols());
  if (stbi_write_png(path.c_str(), width, static_cast<int>(picture.rows()), 1, picture.data(), width) == 0) {
    throw std::runtime_error(path + ": cannot be written");
  }
}
