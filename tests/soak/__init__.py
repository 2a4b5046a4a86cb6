"""The long forms of the tests of an agent that is always on."""
