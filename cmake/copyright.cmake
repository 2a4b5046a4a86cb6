# The notices that go with the binaries: jtally's own, then that of each library linked into them,
# as the system that built them states it.
set(copyright ${PROJECT_BINARY_DIR}/copyright)
set(notices "jtally is licensed under the Apache License, Version 2.0. Its text is in the file LICENSE,
and on Debian in /usr/share/common-licenses/Apache-2.0.

Its binaries hold parts of the libraries below, each under its own licence.
")

foreach(package libiberty-dev libjansson-dev libnanopb-dev libncurses-dev libutf8proc-dev
    libxxhash-dev zlib1g-dev)
  set(notice "This system has no notice for it where Debian keeps one. See the library's sources.\n")
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(READ /usr/share/doc/${package}/copyright notice)
  else()
    list(APPEND packages_without_notice ${package})
  endif()
  string(APPEND notices "\n======== ${package} ========\n\n${notice}")
endforeach()

file(CONFIGURE OUTPUT ${copyright} CONTENT "@notices@" @ONLY)
install(FILES ${copyright} LICENSE DESTINATION share/doc/jtally)
