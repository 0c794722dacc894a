add_skel_library(base STATIC base.cpp TARGET ${WANTED})
target_compile_features(base PRIVATE cxx_std_23)
