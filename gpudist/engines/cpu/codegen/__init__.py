"""The means to write SIMD code as LLVM IR, and to compile it for this processor."""
