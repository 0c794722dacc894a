// File names: what kind of file one stands for, and how to put them together.
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/ADT/Twine.h>

#include <cstdint>
#include <string>

namespace skelc {

enum class FileKind : std::uint8_t { cxx, header, cuda, c, linkable, other };

FileKind kindOf(llvm::StringRef path);

/// `path` itself if it is absolute.
std::string inFolder(llvm::StringRef folder, const llvm::Twine& path);

std::string currentFolder();

}  // namespace skelc
