# The ways in which the project is compiled: for use, under sanitizers, for `make check`, and for
# `make fuzz`, where cmake/fuzz.cmake gives each target its sanitizers.
option(JTALLY_SANITIZE "Compile with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(JTALLY_STRICT "Treat warnings as errors" OFF)
option(JTALLY_FUZZ "Compile for libFuzzer and ThreadSanitizer; needs Clang" OFF)

set(address_sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
set(checked_code -O1 -fno-omit-frame-pointer -UNDEBUG)
if(JTALLY_SANITIZE)
  add_compile_options(${address_sanitizers} ${checked_code})
  add_link_options(${address_sanitizers})
elseif(JTALLY_FUZZ)
  add_compile_options(${checked_code} -gline-tables-only)
elseif(JTALLY_STRICT)
  add_compile_options(-Werror)
else()
  include(CheckIPOSupported)
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
endif()
