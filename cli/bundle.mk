# The bundle that `callsight provision` installs: a copy of this machine's Universal Ctags and its
# SHA-256. The program looks for it at ../libexec/callsight from its own folder.
PREFIX ?= /usr/local
BUNDLE = $(DESTDIR)$(PREFIX)/libexec/callsight

.PHONY: install-bundle uninstall-bundle
install-bundle:
	@for name in ctags ctags-universal universal-ctags; do \
	    if $$name --version 2>/dev/null | grep -q '^Universal Ctags'; then \
	        install -D -m 755 "$$(command -v $$name)" '$(BUNDLE)/ctags' && cd '$(BUNDLE)' && \
	        sha256sum ctags >ctags.sha256 && chmod 644 ctags.sha256; \
	        exit; \
	    fi; \
	done; \
	echo "There is no Universal Ctags to bundle: callsight will use its built-in scanner."

uninstall-bundle:
	@rm -f '$(BUNDLE)/ctags' '$(BUNDLE)/ctags.sha256'
	@rmdir '$(BUNDLE)' 2>/dev/null || true
