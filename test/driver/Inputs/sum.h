#pragma once

constexpr unsigned factor = 2;
