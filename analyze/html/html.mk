# The page's markup, styles and script become one file, which page.c embeds.

# glibc keeps its base64 there. AddressSanitizer wraps that, which makes the library look unneeded.
CALREP_LIBS += -Wl,--push-state,--no-as-needed -lresolv -Wl,--pop-state

PAGE_SHELL := $(BUILD)/generated/page.html
PAGE_STYLES := $(call files_in,analyze/html/styles,*.css)
PAGE_SCRIPTS := $(foreach layer,data widgets views,$(call files_in,analyze/html/script/$(layer),*.js)) \
                analyze/html/script/main.js

$(PAGE_SHELL): analyze/html/assemble.sh analyze/html/page.html $(PAGE_STYLES) $(PAGE_SCRIPTS)
	@mkdir -p $(@D)
	sh $^ >$@.new && mv $@.new $@

$(BUILD)/obj/analyze/html/page.o $(BUILD)/lint/analyze/html/page.c.ok: $(PAGE_SHELL)
