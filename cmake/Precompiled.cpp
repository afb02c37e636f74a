// CMake attaches a precompiled header to a target, and a target needs a source file.
