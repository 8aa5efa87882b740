# Each C file has a stamp, so that a second `make lint` checks only what changed.

SOURCE_FOLDERS := common format record analyze tests samples
C_FILES := $(call files_in,$(SOURCE_FOLDERS),*.c)
H_FILES := $(call files_in,$(SOURCE_FOLDERS),*.h)
FORMATTED = $(C_FILES) $(H_FILES) $(call files_in,$(SOURCE_FOLDERS),*.cc)
SCRIPTS := .ci/run .ci/install-packages $(call files_in,$(SOURCE_FOLDERS) .ci docs,*.sh)

.PHONY: lint-c lint-scripts

# LINT_GOALS: the linters of other languages.
lint:
	$(call install_packages,$(BUILD_PACKAGES) libcriterion-dev $(LINT_PACKAGES))
	+@$(PARALLEL_MAKE) -s lint-c lint-scripts $(LINT_GOALS)

lint-c: $(C_FILES:%=$(BUILD)/lint/%.ok)
	clang-format --dry-run --Werror $(FORMATTED)

lint-scripts:
	shellcheck -x $(SCRIPTS)
	shellcheck --shell bash docs/shell/completion.bash

$(BUILD)/lint/%.c.ok: %.c .clang-tidy $(H_FILES) | $(GENERATED)
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- $(PROJECT_CFLAGS) --embed-dir=$(BUILD) >$@.log 2>&1 || \
	    { cat $@.log; exit 1; }
	@mv $@.log $@

format:
	clang-format -i $(FORMATTED)
