# jtally.jar: the Java API, with libjtally.so and its POM inside.
file(GLOB java_sources CONFIGURE_DEPENDS java/jtally/*.java)
set(jar ${PROJECT_BINARY_DIR}/jtally.jar)
set(jar_pom ${PROJECT_BINARY_DIR}/jtally.pom)
set(jar_manifest ${PROJECT_BINARY_DIR}/java/MANIFEST.MF)
set(jar_root ${PROJECT_BINARY_DIR}/java/root)
configure_file(java/pom.xml.in ${jar_pom} @ONLY)
configure_file(java/MANIFEST.MF.in ${jar_manifest} @ONLY)

# The folder is named as the JVM names the platform.
string(REPLACE x86_64 amd64 java_arch ${CMAKE_SYSTEM_PROCESSOR})
set(jar_native ${jar_root}/jtally/linux-${java_arch})
set(jar_maven ${jar_root}/META-INF/maven/jtally/jtally)

# --release would hide jdk.internal.misc; "options" is the warning that it was not used.
set(javac_options -source 11 -target 11 -encoding UTF-8 -g -Xlint:all,-options
  --add-exports java.base/jdk.internal.misc=ALL-UNNAMED)
if(JTALLY_STRICT)
  list(APPEND javac_options -Werror -Xdoclint:all/protected)
endif()

add_custom_command(OUTPUT ${jar}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${jar_root}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${jar_native} ${jar_maven}
  COMMAND ${Java_JAVAC_EXECUTABLE} ${javac_options} -d ${jar_root} ${java_sources}
  COMMAND ${CMAKE_STRIP} --strip-debug -o ${jar_native}/libjtally.so $<TARGET_FILE:agent>
  COMMAND ${CMAKE_COMMAND} -E copy ${jar_pom} ${jar_maven}/pom.xml
  COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/LICENSE ${copyright} ${jar_root}/META-INF
  COMMAND ${Java_JAR_EXECUTABLE} --create --file ${jar} --manifest ${jar_manifest} -C ${jar_root} .
  DEPENDS agent ${java_sources} ${jar_pom} ${jar_manifest} ${copyright}
  COMMENT "Building jtally.jar"
  VERBATIM)
add_custom_target(jar ALL DEPENDS ${jar})
install(FILES ${jar} ${jar_pom} DESTINATION share/java)
