# The fuzzers, and the tests under ThreadSanitizer.
