# `make demo` records server.c into build/demo/traces, and opens the browser or prints the report.
DEMO := $(BUILD)/demo
IN_DEMO = cd $(DEMO) && export PATH='$(abspath $(BUILD))':"$$PATH" \
          CALLSIGHT_HOME='$(abspath $(DEMO))/home' &&

.PHONY: demo demo-trace
demo:
	@.ci/install-packages build
	@$(MAKE) $(JOBS) demo-trace
	@$(IN_DEMO) if [ -t 0 ] && [ -t 1 ]; then callsight browse; else callsight analyze; fi
	@echo "To explore it again: $(BUILD)/callsight browse $(DEMO)/traces" >&2

# Without inlining, so that the tree reads like the source.
demo-trace: all
	@mkdir -p $(DEMO)
	@$(IN_DEMO) set -x && callsight cc $(CC) -O1 -fno-inline -pthread -o server \
	    '$(CURDIR)/tests/demo/server.c' && callsight run --out report.txt -- ./server
