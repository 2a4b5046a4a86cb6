# Not run: the project's tests have no container engine. See docs/fleet.md.
#
# Put app.jar here, and the .deb that `make package` gives on Debian 12. Then:
#   docker build -t shop .
#   docker run -e JTALLY_HTTP_TOKEN -p 127.0.0.1:6060:6060 shop
FROM debian:12-slim

# apt brings the relay's libcurl and libmicrohttpd.
COPY jtally_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends openjdk-17-jre-headless ca-certificates /tmp/jtally_*.deb \
    && rm -rf /tmp/jtally_*.deb /var/lib/apt/lists/*

COPY app.jar /app/app.jar
USER 10001

# An argument, unlike JAVA_TOOL_OPTIONS, does not reach the JVMs that this one starts. In this
# form java is the first process, so it gets SIGTERM and waits for the last push.
ENTRYPOINT ["java"]
CMD ["-agentpath:/usr/lib/libjtally.so=http=0.0.0.0:6060", "-jar", "/app/app.jar"]
