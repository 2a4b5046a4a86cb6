# CPack runs this on the staged files. It does what Debian's policy asks beyond `make install`.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
set(doc ${share}/doc/jtally)

file(REMOVE ${doc}/LICENSE)
file(RENAME ${doc}/CHANGELOG.md ${doc}/NEWS)
string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${doc}/changelog "jtally (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
  "  * See NEWS.gz.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${date}\n")
file(RENAME ${share}/java/jtally.jar ${share}/java/jtally-${CPACK_PACKAGE_VERSION}.jar)
file(CREATE_LINK jtally-${CPACK_PACKAGE_VERSION}.jar ${share}/java/jtally.jar SYMBOLIC)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
configure_file(${CMAKE_CURRENT_LIST_DIR}/lintian-overrides ${share}/lintian/overrides/jtally COPYONLY)
file(GLOB manuals ${share}/man/man1/*)
execute_process(COMMAND gzip --best --no-name ${doc}/changelog ${doc}/NEWS ${manuals}
  COMMAND_ERROR_IS_FATAL ANY)
# Folders would otherwise keep the builder's umask.
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)
