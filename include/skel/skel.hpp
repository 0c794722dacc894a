// The whole interface: containers, inputs, skeletons and the runtime's queries.
#pragma once

#include <skel/distribution.hpp>
#include <skel/error.hpp>
#include <skel/farm.hpp>
#include <skel/grid_skeletons.hpp>
#include <skel/inputs.hpp>
#include <skel/key_skeletons.hpp>
#include <skel/matrix.hpp>
#include <skel/on_device.hpp>
#include <skel/runtime.hpp>
#include <skel/scalar.hpp>
#include <skel/skeletons.hpp>
#include <skel/tensor.hpp>
#include <skel/vector.hpp>
#include <skel/window.hpp>
