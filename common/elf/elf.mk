# libdeflate inflates debug sections in under half of zlib's time.
SHARED_LIBS += -ldeflate
BUILD_PACKAGES += libdeflate-dev
