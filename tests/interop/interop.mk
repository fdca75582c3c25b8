# `make test-interop` gives our output to programs that we did not write. Every
# tests/interop/NAME.sh is one independent check; ONLY=NAME runs one.
INTEROP_CHECKS := $(filter-out common,$(basename $(notdir $(wildcard tests/interop/*.sh))))

$(BUILD)/tests/write-fixture: $(ENGINE_OBJECTS) \
        $(call objects_of,tests/interop/write_fixture_support.c tests/cli/export_fixture_support.c)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LIBRARIES)

.PHONY: test-interop
test-interop:
	@.ci/install-packages build test interop
	@$(MAKE) $(JOBS) all $(BUILD)/tests/write-fixture
	@failed=; for name in $(or $(ONLY),$(INTEROP_CHECKS)); do \
	    echo "== interop: $$name"; \
	    BUILD='$(abspath $(BUILD))' tests/interop/$$name.sh </dev/null || failed="$$failed $$name"; \
	done; [ -z "$$failed" ] || { echo "interop FAILED:$$failed"; exit 1; }
