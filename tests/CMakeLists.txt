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

include(GoogleTest)
gtest_discover_tests(unit-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS unit)
# One entry, since its tests share their control planes.
add_test(NAME end-to-end COMMAND ${PROJECT_SOURCE_DIR}/scripts/test --end-to-end)
set_tests_properties(end-to-end PROPERTIES LABELS end-to-end TIMEOUT 7200 RUN_SERIAL ON
  ENVIRONMENT HELM_RECONCILE_UNDER_TEST=$<TARGET_FILE:helm-reconcile>)

# Compiled in every build, so that it cannot fall behind the parsers.
add_library(fuzz-parsers OBJECT fuzz/parsers.cpp)
target_link_libraries(fuzz-parsers PUBLIC reconcile)
if(RECONCILE_FUZZ)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz-parsers)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
