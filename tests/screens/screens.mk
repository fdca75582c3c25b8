# What is made from the browser itself: the saved screens, the key reference and the README's picture.
.PHONY: save-screens screenshot
save-screens: all
	@CALLSIGHT_TEST_SAVE_SCREENS=1 $(MAKE) test-screens ONLY='$(or $(ONLY),*/*saved*)'

docs/keys.md: all
	@$(BUILD)/callsight browse --list-keys --keymap default >$@

screenshot: demo-trace
	@$(IN_DEMO) callsight browse --screenshot --format svg --size 132x36 --theme dark --keymap default \
	    --keys 'f handle_request enter o' >'$(CURDIR)/docs/screenshot.svg'
