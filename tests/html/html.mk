# `make test-browser` works the HTML page in headless Chromium; ONLY=WORD picks tests by name.

BROWSER_PACKAGES = chromium fonts-liberation python3
BENCH_PACKAGES += $(BROWSER_PACKAGES)
LINT_PACKAGES += node-typescript eslint node-css-tree
LINT_GOALS += lint-page

.PHONY: test-browser run-browser-tests lint-page

test-browser:
	$(call install_packages,$(BUILD_PACKAGES) $(BROWSER_PACKAGES))
	+@$(PARALLEL_MAKE) -s run-browser-tests

run-browser-tests: all $(BUILD)/big_trace
	BUILD=$(abspath $(BUILD)) python3 -B -m unittest discover -s tests/html $(if $(ONLY),-k '$(ONLY)')

# Only Debian's own build of node looks in Debian's folder of modules unasked.
lint-page: export NODE_PATH := /usr/share/nodejs
lint-page:
	tsc --project analyze/html
	eslint --format unix analyze/html/script
	eslint --format unix --config analyze/html/.eslintrc.json --rule 'max-lines-per-function: off' \
	    analyze/export/flame/flame.js
	eslint --format unix --config analyze/html/.eslintrc.json --env node tests/html/lint_styles.js
	node tests/html/lint_styles.js $(PAGE_STYLES)
