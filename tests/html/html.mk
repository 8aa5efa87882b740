# `make test-browser` works the HTML page in headless Chromium; ONLY=WORD picks tests by name.

BROWSER_PACKAGES = chromium fonts-liberation python3
BENCH_PACKAGES += $(BROWSER_PACKAGES)
LINT_GOALS += lint-page
PAGE_LINTERS := $(BUILD)/page-linters

.PHONY: test-browser run-browser-tests lint-page

test-browser:
	$(call install_packages,$(BUILD_PACKAGES) $(BROWSER_PACKAGES))
	+@$(PARALLEL_MAKE) -s run-browser-tests

run-browser-tests: all $(BUILD)/big_trace
	BUILD=$(abspath $(BUILD)) python3 -B -m unittest discover -s tests/html $(if $(ONLY),-k '$(ONLY)')

$(PAGE_LINTERS)/installed: tests/html/linters/package-lock.json
	@command -v npm >/dev/null || { echo "The page's linters need Node.js 26 or later, with npm." >&2; exit 1; }
	@mkdir -p $(@D)
	cp $< $(<D)/package.json $(@D)
	cd $(@D) && npm ci --engine-strict --include=dev --ignore-scripts --no-audit --no-fund
	@touch $@

# Node looks for what a file imports beside that file.
$(PAGE_LINTERS)/eslint.config.js: tests/html/linters/eslint.config.js | $(PAGE_LINTERS)/installed
	cp $< $@

lint-page: $(PAGE_LINTERS)/installed $(PAGE_LINTERS)/eslint.config.js
	$(PAGE_LINTERS)/node_modules/.bin/tsc --project analyze/html
	$(PAGE_LINTERS)/node_modules/.bin/eslint --config $(PAGE_LINTERS)/eslint.config.js --max-warnings 0 \
	    $(PAGE_SCRIPTS) $(PAGE_STYLES) analyze/export/flame/flame.js tests/html/linters/eslint.config.js
