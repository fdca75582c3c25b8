# Installation (PREFIX, DESTDIR) and packages.
PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*CALLSIGHT_VERSION "\(.*\)"/\1/p' engine/base/version.h)
TARGET_ROOT = $(DESTDIR)$(PREFIX)
GENERATED := $(BUILD)/generated

# Pairs of SOURCE:DESTINATION.
INSTALLED_PROGRAMS = $(BUILD)/callsight:bin/callsight \
    $(BUILD)/trace_stream:bin/trace_stream \
    $(BUILD)/libcallsight.so:lib/libcallsight.so
INSTALLED_DATA = runtime/callsight.h:include/callsight/callsight.h \
    $(foreach header,$(wildcard runtime/tracy/*),$(header):include/callsight/tracy/$(notdir $(header))) \
    $(GENERATED)/callsight.pc:lib/pkgconfig/callsight.pc \
    cmake/CallSight.cmake:share/callsight/cmake/CallSight.cmake \
    $(GENERATED)/reference.man:share/man/man1/callsight.1 \
    $(GENERATED)/reference.bash:share/bash-completion/completions/callsight \
    $(GENERATED)/reference.zsh:share/zsh/$(ZSH_FOLDER)/_callsight \
    $(GENERATED)/reference.fish:share/fish/vendor_completions.d/callsight.fish \
    $(foreach page,README.md $(wildcard docs/*),$(page):share/doc/callsight/$(page))
# Debian's zsh looks for the completions of packages in a folder of its own.
ZSH_FOLDER = $(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)
OWN_FOLDERS = include/callsight/tracy include/callsight share/callsight/cmake share/callsight \
    share/doc/callsight/docs share/doc/callsight

$(GENERATED)/reference.%: $(BUILD)/callsight
	@$< reference --format $* >$@

$(GENERATED)/callsight.pc: force
	@$(call write_if_changed,printf '%s\n' 'prefix=$(PREFIX)' \
	    'cmakedir=$${prefix}/share/callsight/cmake' '' 'Name: callsight' \
	    'Description: Marks for the callsight profiler' 'Version: $(VERSION)' \
	    'Cflags: -I$${prefix}/include/callsight -DCALLSIGHT_ENABLE' 'Libs: -L$${prefix}/lib -lcallsight')

install_each = for pair in $(2); do \
    install -D -m $(1) "$${pair%:*}" '$(TARGET_ROOT)'/"$${pair\#\#*:}" || exit 1; done

.PHONY: install uninstall dist deb
install: all install-bundle $(GENERATED)/callsight.pc $(addprefix $(GENERATED)/reference.,man bash zsh fish)
	@$(call install_each,755,$(INSTALLED_PROGRAMS))
	@$(call install_each,644,$(INSTALLED_DATA))
	@if [ -z '$(DESTDIR)' ] && [ "$$(id -u)" = 0 ]; then ldconfig 2>/dev/null || true; fi
	@echo "Installed $(TARGET_ROOT)/bin/callsight"

uninstall: uninstall-bundle
	@for pair in $(INSTALLED_PROGRAMS) $(INSTALLED_DATA); do rm -f '$(TARGET_ROOT)'/"$${pair##*:}"; done
	@for folder in $(OWN_FOLDERS); do rmdir '$(TARGET_ROOT)'/$$folder 2>/dev/null || true; done

# The sources as committed.
dist:
	@mkdir -p $(BUILD)
	git archive --prefix=callsight-$(VERSION)/ -o $(BUILD)/callsight-$(VERSION).tar.gz HEAD

deb:
	@.ci/install-packages build deb
	@rm -rf $(BUILD)/deb
	@$(MAKE) $(JOBS) install PREFIX=/usr DESTDIR='$(abspath $(BUILD))/deb/debian/callsight'
	@cli/make-deb.sh $(BUILD) $(VERSION)
