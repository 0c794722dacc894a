// File names: what kind of file one stands for, and how to put them together.
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/ADT/Twine.h>

#include <cstdint>
#include <string>

namespace skelc {

enum class FileKind : std::uint8_t { cxx, header, cuda, c, linkable, other };

FileKind kindOf(llvm::StringRef path);

/// Joins a relative path to the folder, and returns an absolute one as it is.
std::string inFolder(llvm::StringRef folder, const llvm::Twine& path);

std::string currentFolder();

}  // namespace skelc
