# Makes a binary that is built on a new glibc run on an old one, with nothing to download.
#
# The linker gives each call the newest version of its symbol, which an older glibc lacks. But glibc
# keeps every old version too. So targets that link `old_glibc` are linked against stand-ins that
# offer only the old ones, which also covers the calls in other people's static libraries.
#
# A function that has no old version fails `make check`. Define it in src/os/glibc/missing.c, which
# has such as stat and getrandom, or look it up with dlsym().
set(JTALLY_OLDEST_GLIBC 2.17 CACHE INTERNAL "What the agent and the command need at run time")

add_library(old_glibc INTERFACE)
include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ features.h has_glibc)
if(JTALLY_SANITIZE OR NOT has_glibc OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()

set(stubs ${PROJECT_BINARY_DIR}/glibc)
set(stubs_script ${PROJECT_SOURCE_DIR}/scripts/glibc-stubs)
add_custom_command(OUTPUT ${stubs}/librt.so
  COMMAND ${stubs_script} ${JTALLY_OLDEST_GLIBC} ${stubs} ${CMAKE_C_COMPILER}
  DEPENDS ${stubs_script}
  COMMENT "Making stand-ins for glibc ${JTALLY_OLDEST_GLIBC}"
  VERBATIM)

add_library(glibc_missing OBJECT src/os/glibc/missing.c ${stubs}/librt.so)
# The optimiser would compare these definitions with the declarations in glibc's headers.
set_target_properties(glibc_missing PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)

add_dependencies(old_glibc glibc_missing)
target_sources(old_glibc INTERFACE $<TARGET_OBJECTS:glibc_missing>)
# As a link directory, it would also become the binary's run path.
target_link_options(old_glibc INTERFACE -L${stubs})
set_target_properties(old_glibc PROPERTIES INTERFACE_LINK_DEPENDS ${stubs}/librt.so)
