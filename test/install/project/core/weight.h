#pragma once

constexpr unsigned weight = 1;
