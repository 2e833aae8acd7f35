file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(chartcache STATIC ${sources})
target_include_directories(chartcache PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(chartcache
  PUBLIC ${fmt_library} Threads::Threads
  PRIVATE ${c_libraries} ${absl_libraries} ${yaml_cpp_library} nlohmann_json::nlohmann_json)
target_include_directories(chartcache SYSTEM PRIVATE ${utfcpp_headers})
use_strict_warnings(chartcache)
compile_by_folder(chartcache)
