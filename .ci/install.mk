# `make install` and `make uninstall` take PREFIX and DESTDIR; install-calrec is for production boxes.

PREFIX ?= /usr/local
ROOT = $(DESTDIR)$(PREFIX)
TOOLS := calrec calrep
MANUAL := $(call files_in,docs,*.md) $(call files_in,docs,*.png)

BUILD_PACKAGES += help2man

.PHONY: install uninstall deb dist test-install test-fresh $(TOOLS:%=install-%)

$(BUILD)/man/calrec.1: $(TOOLS:%=$(BUILD)/%) docs/shell/manual-pages.sh
	docs/shell/manual-pages.sh $(BUILD) $(VERSION)

install: $(TOOLS:%=install-%)

$(TOOLS:%=install-%): install-%: $(BUILD)/% $(BUILD)/man/calrec.1
	install -D $< '$(ROOT)/bin/$*'
	install -D -m 644 -t '$(ROOT)/share/man/man1' $(BUILD)/man/$**.1
	install -D -m 644 docs/shell/completion.bash '$(ROOT)/share/bash-completion/completions/$*'
	sed 's/@TOOL@/$*/' docs/shell/completion.zsh >$(BUILD)/_$*
	install -D -m 644 -t '$(ROOT)/share/zsh/site-functions' $(BUILD)/_$*
	$(install_$*_extras)

install_calrec_extras = install -D -m 644 -t '$(ROOT)/include' record/regions/calrec_regions.h
install_calrep_extras = install -D -m 644 -t '$(ROOT)/share/doc/calrep' README.md CHANGELOG.md && \
                        for page in $(MANUAL); do install -D -m 644 $$page '$(ROOT)/share/doc/calrep/'$$page; done

uninstall:
	rm -f $(foreach tool,$(TOOLS),'$(ROOT)/bin/$(tool)' '$(ROOT)/share/man/man1/$(tool).1' \
	    '$(ROOT)/share/bash-completion/completions/$(tool)' '$(ROOT)/share/zsh/site-functions/_$(tool)')
	rm -f '$(ROOT)/share/man/man1/'calrep-*.1 '$(ROOT)/include/calrec_regions.h'
	rm -rf '$(ROOT)/share/doc/calrep'

deb:
	$(call install_packages,$(BUILD_PACKAGES) dpkg-dev)
	rm -rf $(BUILD)/deb
	+@for tool in $(TOOLS); do \
	    $(PARALLEL_MAKE) -s install-$$tool PREFIX=/usr DESTDIR=$(BUILD)/deb/$$tool || exit; done
	.ci/make-deb.sh $(BUILD)/deb/calrec calrec $(VERSION) $(BUILD) libpfm4
	.ci/make-deb.sh $(BUILD)/deb/calrep calrep $(VERSION) $(BUILD) \
	    "libpfm4, libcapstone$$($(PKG_CONFIG) --modversion capstone | cut -d. -f1)" libdebuginfod1

dist:
	@mkdir -p $(BUILD)
	git archive --prefix calrec-$(VERSION)/ -o $(BUILD)/calrec-$(VERSION).tar.gz HEAD

test-install:
	$(call install_packages,$(BUILD_PACKAGES) git clang-$(LLVM) dpkg-dev man-db zsh)
	tests/install/installs.sh

# As root: the README's two commands, in a new Debian made by debootstrap.
test-fresh:
	$(call install_packages,debootstrap git)
	tests/install/fresh-root.sh
