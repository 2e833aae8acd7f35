cmake_minimum_required(VERSION 3.22)
project(helm-reconcile VERSION 0.4.0 LANGUAGES CXX)

option(RECONCILE_TESTS "Build the unit tests" OFF)
option(RECONCILE_WERROR "Treat warnings in the source as errors" OFF)
option(RECONCILE_PRECOMPILE "Precompile the usual library headers" OFF)
option(RECONCILE_SANITIZE "Build with ASan and UBSan; needs clang" OFF)
option(RECONCILE_FUZZ "With RECONCILE_SANITIZE, also build for libFuzzer" OFF)
option(RECONCILE_STATIC "Link all into one file, from the libraries that scripts/package gathers" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_path(utfcpp_headers utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
if(RECONCILE_STATIC)
  set(fmt_library fmt::fmt-header-only)
  set(re2_library re2)
  # In the order that a static link needs. Their CMake packages would name the shared libraries.
  set(absl_libraries absl_time absl_civil_time absl_time_zone absl_strings absl_strings_internal
    absl_base absl_spinlock_wait absl_int128 absl_throw_delegate absl_raw_logging_internal
    absl_log_severity)
  set(yaml_cpp_library yaml-cpp)
  set(c_libraries curl archive bz2 lzma zstd nettle yaml git2 ssh2 mbedtls mbedx509 mbedcrypto
    event_openssl event_core nghttp2 http_parser pcre2-8 ssl crypto z)
else()
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(system REQUIRED IMPORTED_TARGET
    libcurl>=7.80 openssl libarchive libgit2 libevent_core libevent_openssl libnghttp2 yaml-0.1 zlib)
  pkg_check_modules(re2 REQUIRED re2)
  pkg_check_modules(absl REQUIRED absl_strings absl_time)
  pkg_check_modules(yaml_cpp REQUIRED yaml-cpp>=0.7)
  set(absl_libraries ${absl_LINK_LIBRARIES})
  set(yaml_cpp_library ${yaml_cpp_LINK_LIBRARIES})
  set(fmt_library fmt::fmt)
  set(re2_library ${re2_LINK_LIBRARIES})
  set(c_libraries PkgConfig::system)
endif()

function(use_strict_warnings target)
  # Leaving a member out of a designated initialiser is how this code says "the default".
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wconversion -Wshadow -Wswitch-enum -Wno-missing-field-initializers
    $<$<BOOL:${RECONCILE_WERROR}>:-Werror>)
endfunction()

# Most of a small file's time goes into the library headers. With CMAKE_UNITY_BUILD, the files of
# one folder are compiled as one, and so no two of them may have a private name in common.
# Further arguments are more headers to precompile.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "${group}")
  endforeach()
  if(RECONCILE_PRECOMPILE)
    target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <filesystem> <functional> <map>
      <memory> <mutex> <optional> <ranges> <set> <string> <thread> <variant> <vector>
      <fmt/format.h> ${ARGN})
  endif()
endfunction()

add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_compile_options(-fstack-protector-strong)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_compile_options(-Wno-deprecated-declarations) # clang finds them in libstdc++ 12 itself.
endif()
if(RECONCILE_SANITIZE)
  add_compile_options(-gline-tables-only -fno-omit-frame-pointer)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(RECONCILE_FUZZ)
  add_compile_options(-O1 -fsanitize=fuzzer-no-link)
endif()

add_subdirectory(chartcache)
add_subdirectory(reconcile)

# The shim stays out of bin, where it would take the place of the user's Helm unasked.
include(GNUInstallDirs)
set(shim_folder ${CMAKE_INSTALL_LIBEXECDIR}/helm-reconcile/shim)
file(RELATIVE_PATH program_from_shim
  ${CMAKE_INSTALL_FULL_LIBEXECDIR}/helm-reconcile/shim ${CMAKE_INSTALL_FULL_BINDIR}/helm-reconcile)
file(CREATE_LINK ${program_from_shim} ${PROJECT_BINARY_DIR}/shim-to-install SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/shim-to-install DESTINATION ${shim_folder} RENAME helm)

if(RECONCILE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
