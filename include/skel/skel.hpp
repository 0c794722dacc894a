// The whole interface: containers, inputs, skeletons and the runtime's queries.
#pragma once

#include <skel/error.hpp>
#include <skel/inputs.hpp>
#include <skel/runtime.hpp>
#include <skel/skeletons.hpp>
#include <skel/vector.hpp>
