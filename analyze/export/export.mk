# pprof's messages are generated.

BUILD_PACKAGES += libprotobuf-c-dev protobuf-c-compiler
TEST_PACKAGES += golang-go
CALREP_LIBS += -lprotobuf-c

PPROF := $(BUILD)/generated/pprof.pb-c
GENERATED += $(PPROF).h
CALREP_OBJECTS += $(BUILD)/obj/$(PPROF).o

$(PPROF).h: analyze/export/pprof.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(PPROF).c: $(PPROF).h ;
