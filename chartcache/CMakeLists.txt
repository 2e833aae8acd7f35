file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(chartcache STATIC ${sources})
target_include_directories(chartcache PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(chartcache
  PUBLIC ${fmt_library} Threads::Threads
  PRIVATE ${c_libraries} nlohmann_json::nlohmann_json)
use_strict_warnings(chartcache)
