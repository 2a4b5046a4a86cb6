# jtally-relay, the one program that speaks HTTP. Its libraries are the system's, so that their
# security fixes reach it.
file(GLOB relay_sources CONFIGURE_DEPENDS src/relay/*.c)
add_executable(jtally-relay ${relay_sources})
target_link_libraries(jtally-relay PRIVATE core curl microhttpd)
install(TARGETS jtally-relay DESTINATION bin)
