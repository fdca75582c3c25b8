# `make demo` copies this project to build/demo, builds and records it there, and opens the browser
# or prints the report.
DEMO := $(BUILD)/demo
IN_DEMO = cd $(DEMO) && unset MAKEFLAGS MAKELEVEL && export PATH='$(abspath $(BUILD))':"$$PATH" \
          CALLSIGHT_HOME='$(abspath $(BUILD))/demo-home' &&

.PHONY: demo demo-trace
demo:
	@.ci/install-packages build
	@$(MAKE) $(JOBS) demo-trace
	@$(IN_DEMO) if [ -t 0 ] && [ -t 1 ]; then callsight; else callsight analyze; fi
	@echo "To explore it again: $(BUILD)/callsight browse $(DEMO)/traces" >&2

demo-trace: all
	@mkdir -p $(DEMO) && cp -p tests/demo/Makefile tests/demo/server.c $(DEMO)
	@$(IN_DEMO) set -x && callsight build && \
	    callsight run --args handle_request --out report.txt -- .callsight/build/server
