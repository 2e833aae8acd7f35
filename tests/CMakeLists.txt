find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(unit-tests ${sources})
target_link_libraries(unit-tests PRIVATE reconcile GTest::gmock GTest::gtest_main rapidcheck)
target_compile_definitions(unit-tests PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# The tests themselves gain nothing from optimisation, and compile in half the time without it.
target_compile_options(unit-tests PRIVATE -O0)
compile_by_folder(unit-tests <gmock/gmock.h>)
set_target_properties(unit-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Compiled in every build, so that it cannot fall behind the parsers.
add_library(fuzz-parsers OBJECT fuzz/parsers.cpp)
target_link_libraries(fuzz-parsers PUBLIC reconcile)
if(RECONCILE_FUZZ)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz-parsers)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
