target_sources(optiling PRIVATE ${OP_COMMON_DIR}/src/row_sums_tiling.cpp)
