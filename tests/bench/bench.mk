# `make bench` runs every tests/bench/NAME.sh; ONLY=NAME runs one.
BENCHMARKS := $(filter-out common,$(basename $(notdir $(wildcard tests/bench/*.sh))))

.PHONY: bench
bench:
	@.ci/install-packages build bench
	@$(MAKE) $(JOBS) all
	@for name in $(or $(ONLY),$(BENCHMARKS)); do \
	    echo "== $$name"; BUILD='$(abspath $(BUILD))' tests/bench/$$name.sh || exit 1; done
