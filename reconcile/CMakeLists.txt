file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/cli/(main|static_runtime)\\.cpp$")

foreach(path diagnosis/signatures diagnosis/kubesphere data-kinds)
  set(file ${PROJECT_SOURCE_DIR}/manifests/${path}.yaml)
  get_filename_component(name ${path} NAME)
  file(READ ${file} ${name}_yaml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endforeach()
configure_file(explain/built_in.cpp.in built_in.cpp @ONLY)

add_library(reconcile STATIC ${sources} built_in.cpp)
target_link_libraries(reconcile PUBLIC chartcache PRIVATE CLI11::CLI11 ${re2_library} ${yaml_cpp_library})
use_strict_warnings(reconcile)
compile_by_folder(reconcile)

execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=*
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE commit
  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT commit)
  set(commit unknown)
endif()
if(EXISTS ${PROJECT_SOURCE_DIR}/.git/logs/HEAD)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/.git/logs/HEAD)
endif()

add_executable(helm-reconcile cli/main.cpp)
target_link_libraries(helm-reconcile PRIVATE reconcile)
target_compile_definitions(helm-reconcile PRIVATE
  RECONCILE_VERSION="${PROJECT_VERSION}" RECONCILE_COMMIT="${commit}")
set_target_properties(helm-reconcile PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
use_strict_warnings(helm-reconcile)

add_library(static_runtime OBJECT cli/static_runtime.cpp)
use_strict_warnings(static_runtime)
if(RECONCILE_STATIC)
  set(gssapi GSS_C_NT_HOSTBASED_SERVICE gss_delete_sec_context gss_display_status gss_import_name
    gss_indicate_mechs gss_init_sec_context gss_release_buffer gss_release_name gss_release_oid_set)
  list(TRANSFORM gssapi REPLACE ".+" "LINKER:--defsym=\\0=gssapi_is_unavailable")
  target_link_libraries(helm-reconcile PRIVATE static_runtime)
  # With plain -static there is no ASLR, and the first exception takes 10 ms to sort its tables.
  target_link_options(helm-reconcile PRIVATE
    -static-pie -s ${gssapi} LINKER:--gc-sections LINKER:-Map=${PROJECT_BINARY_DIR}/link.map)
endif()

# The command line is the public interface, so no header or library is installed.
include(GNUInstallDirs)
set(documents ${PROJECT_BINARY_DIR}/documents)
install(TARGETS helm-reconcile)
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
  \"${PROJECT_SOURCE_DIR}/scripts/packaging/documents\" \"${documents}\" \"$<TARGET_FILE:helm-reconcile>\")")
install(FILES ${documents}/man/helm-reconcile.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${documents}/completions/helm-reconcile
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${documents}/completions/_helm-reconcile
  DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES ${documents}/completions/helm-reconcile.fish
  DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/manifests DESTINATION ${CMAKE_INSTALL_DATADIR}/helm-reconcile)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
