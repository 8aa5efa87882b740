# libdebuginfod is loaded at run time, and only its header is needed to build.
BUILD_PACKAGES += libdebuginfod-dev libmd-dev
CALREP_LIBS += -lmd
TEST_PACKAGES += debuginfod dwz libc6-dbg rustc binutils-aarch64-linux-gnu
