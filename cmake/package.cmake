# The target `packages` fills packages/ with a tarball, a .deb, and the jar as Maven names it.
set(packages ${PROJECT_BINARY_DIR}/packages)
set(maven_stem ${packages}/jtally-${PROJECT_VERSION})

install(FILES README.md CHANGELOG.md DESTINATION share/doc/jtally)
install(DIRECTORY docs DESTINATION share/doc/jtally)

set(CPACK_GENERATOR TGZ)
if(EXISTS /etc/debian_version)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_FILE_NAME jtally-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "always-on profiler for HotSpot JVMs")
set(CPACK_PACKAGE_DESCRIPTION
  "jtally says which code, thread and request allocates memory, keeps it, and
burns CPU, on JDK 11 to 25. This package holds the agent, the command, the
relay that serves and pushes profiles, and the Java API.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/debian/layout.cmake)
set(CPACK_VERBATIM_VARIABLES ON)

set(JTALLY_MAINTAINER "" CACHE STRING "The .deb's maintainer; by default, the last commit's author")
set(CPACK_PACKAGE_CONTACT ${JTALLY_MAINTAINER})
if(NOT CPACK_PACKAGE_CONTACT)
  execute_process(COMMAND git log -1 "--format=%an <%ae>" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    OUTPUT_VARIABLE CPACK_PACKAGE_CONTACT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT CPACK_PACKAGE_CONTACT)
  set(CPACK_PACKAGE_CONTACT unknown)
endif()
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION java)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The JVM may come from anywhere, and reading recordings needs none.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "default-jre-headless | java11-runtime-headless")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/cmake/debian/triggers)
include(CPack)

if(packages_without_notice)
  list(JOIN packages_without_notice ", " names)
  set(warning COMMAND ${CMAKE_COMMAND} -E echo "Warning: no licence notice found for ${names}")
endif()
add_custom_target(packages ${warning}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${packages}
  COMMAND ${CMAKE_CPACK_COMMAND} -B ${packages}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${packages}/_CPack_Packages
  COMMAND ${CMAKE_COMMAND} -E copy ${jar} ${maven_stem}.jar
  COMMAND ${CMAKE_COMMAND} -E copy ${jar_pom} ${maven_stem}.pom
  COMMAND ${Java_JAR_EXECUTABLE} --create --file ${maven_stem}-sources.jar
    -C ${PROJECT_SOURCE_DIR}/java jtally -C ${PROJECT_SOURCE_DIR} LICENSE
  COMMENT "Packaging"
  VERBATIM)
