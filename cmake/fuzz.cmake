# The fuzzers, and the tests under ThreadSanitizer; `make fuzz` builds and runs them.
if(NOT JTALLY_FUZZ AND NOT JTALLY_STRICT)
  return()
endif()
add_custom_target(fuzzers)

# add_fuzzer(NAME [SOURCES FILE...] [WRAPS FUNCTION...]): tests/fuzz/fuzz_NAME.c, which defines
# __wrap_FUNCTION to stand in for each FUNCTION. `make check` only compiles and lints it.
function(add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 fuzzer "" "" "SOURCES;WRAPS")
  set(target fuzz_${name})
  set(sources tests/fuzz/${target}.c ${fuzzer_SOURCES})
  if(JTALLY_FUZZ)
    add_executable(${target} EXCLUDE_FROM_ALL ${sources})
    list(TRANSFORM fuzzer_WRAPS PREPEND LINKER:--wrap=)
    target_link_options(${target} PRIVATE -fsanitize=fuzzer ${fuzzer_WRAPS})
  else()
    add_library(${target} OBJECT EXCLUDE_FROM_ALL ${sources})
  endif()
  target_link_libraries(${target} PRIVATE fuzz_driver)
  add_dependencies(fuzzers ${target})
endfunction()

add_library(fuzz_driver OBJECT EXCLUDE_FROM_ALL tests/fuzz/driver.c)
target_link_libraries(fuzz_driver PUBLIC core)

file(GLOB scope_parts CONFIGURE_DEPENDS tests/fuzz/scopes_*.c)
add_fuzzer(options)
add_fuzzer(protocol)
add_fuzzer(profile SOURCES tests/fuzz/recipe.c)
add_fuzzer(elf WRAPS libraries_find libraries_read)
add_fuzzer(scopes SOURCES ${scope_parts} WRAPS vmstructs_static)
add_fuzzer(system SOURCES src/cli/target_launch.c WRAPS open openat process_open_inside)

# Without padding, which would take most of the mutations.
add_specimen(specimen_packed 1
  LINKER:--build-id=0xabcdef01,-z,noseparate-code,-z,norelro,-z,max-page-size=16,-z,common-page-size=16)
add_dependencies(fuzz_elf specimen_packed)
target_compile_definitions(fuzz_elf PRIVATE SPECIMEN_PATH="$<TARGET_FILE:specimen_packed>")

if(JTALLY_STRICT)
  add_dependencies(test_programs fuzzers)
  return()
endif()

# Clang's check of pointers also faults NULL + 0, the end of an empty buffer, which GCC's allows.
target_compile_options(core PUBLIC
  ${address_sanitizers} -fno-sanitize=pointer-overflow -fsanitize=fuzzer-no-link)
# Older versions of Clang do not define this, as GCC does.
target_compile_definitions(core PUBLIC __SANITIZE_ADDRESS__=1)
target_link_options(core PUBLIC ${address_sanitizers})

# ThreadSanitizer excludes the others, so the code that threads share is compiled once more.
file(GLOB shared_sources CONFIGURE_DEPENDS src/base/*.c src/os/*.c src/jvm/*.c src/sample/*.c)
add_library(core_threads STATIC EXCLUDE_FROM_ALL ${shared_sources})
target_compile_options(core_threads PUBLIC -fsanitize=thread)
target_link_options(core_threads PUBLIC -fsanitize=thread)
target_link_libraries(core_threads PUBLIC libiberty.a m pthread dl)
foreach(name ring concurrency)
  add_executable(threads_${name} EXCLUDE_FROM_ALL tests/unit/test_${name}.c)
  target_link_libraries(threads_${name} PRIVATE core_threads cmocka)
  add_dependencies(fuzzers threads_${name})
endforeach()
