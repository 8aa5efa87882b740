BUILD_PACKAGES += liblua5.4-dev
LINT_PACKAGES += lua-check
LINT_GOALS += lint-rules
LUA_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --silence-errors --cflags lua5.4))
LIBRARY_CFLAGS += $(LUA_CFLAGS)
CALREP_LIBS += $(shell $(PKG_CONFIG) --silence-errors --libs lua5.4)

RULE_FILES := $(call files_in,analyze/advise,*.lua)

.PHONY: lint-rules
lint-rules:
	luacheck $(RULE_FILES) --quiet --std max --no-color --max-line-length 100 --allow-defined-top --ignore 131
