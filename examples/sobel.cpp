// Finds the edges in a PNG or JPEG file. Colour is turned to grey, and transparent parts to white.
// usage: sobel INPUT OUTPUT.png
#include "support/arguments.hpp"
#include "support/png.hpp"

#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#include <stb/stb_image.h>

#include <algorithm>
#include <cmath>
#include <memory>

struct Pixel {
  std::uint8_t grey;
  std::uint8_t alpha;
};

Picture load(const std::string& path) {
  int width = 0;
  int height = 0;
  const std::unique_ptr<stbi_uc, void (*)(void*)> bytes(
      stbi_load(path.c_str(), &width, &height, nullptr, sizeof(Pixel)), stbi_image_free);
  if (!bytes)
    throw std::runtime_error(path + ": not a readable PNG or JPEG file (" + stbi_failure_reason() + ")");
  Picture picture(height, width);
  skel::map([](Pixel p) { return static_cast<std::uint8_t>(255 - (255 - p.grey) * p.alpha / 255); },
            std::span(reinterpret_cast<const Pixel*>(bytes.get()), picture.size()),
            skel::into(skel::slice(picture, 0, picture.size())));
  return picture;
}

std::uint8_t gradient(skel::Window2<std::uint8_t> w) {
  const int across = w(-1, 1) + 2 * w(0, 1) + w(1, 1) - w(-1, -1) - 2 * w(0, -1) - w(1, -1);
  const int down = w(1, -1) + 2 * w(1, 0) + w(1, 1) - w(-1, -1) - 2 * w(-1, 0) - w(-1, 1);
  return static_cast<std::uint8_t>(
      std::min(std::sqrt(static_cast<float>(across * across + down * down)), 255.F));
}

void sobel(const Arguments& arguments) {
  const std::string output = arguments.text(1, "the PNG file to write");
  const Picture edges = skel::mapOverlap(gradient, 1, skel::nearest, load(arguments.text(0, "a picture")));
  savePng(output, edges);
  std::cout << edges.cols() << " x " << edges.rows() << ", total " << skel::reduce(std::plus<>{}, edges, 0L)
            << '\n';
}

int main(int argc, char** argv) { return runExample(sobel, argc, argv); }
