# Each suite is one Criterion program, made of the *_test.c files in its folder and of the
# *_support.c files beside them. Other C files there are programs that the tests compile.
SUITES := $(foreach suite,unit cli runtime screens,$(if $(wildcard tests/$(suite)/*_test.c),$(suite)))
SUPPORT_OBJECTS := $(call objects_of,$(wildcard tests/support/*.c))
suite_objects = $(call objects_of,$(wildcard tests/$(1)/*_test.c tests/$(1)/*_support.c))

# Without the first two settings, Criterion lets leaks and undefined behaviour pass.
TEST_ENVIRONMENT = ASAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 \
                   CALLSIGHT_TEST_ROOT='$(CURDIR)' CALLSIGHT_TEST_BUILD='$(abspath $(BUILD))'
SANITIZED = BUILD=$(BUILD)/sanitized \
            CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'

.SECONDEXPANSION:
.SECONDARY:
$(BUILD)/tests/%-tests: $$(call suite_objects,$$*) $(SUPPORT_OBJECTS) $(TUI_OBJECTS) $(ENGINE_OBJECTS)
	@echo "  link    $@"
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ -lcriterion $(LIBRARIES)

# Many tests link these runtimes. If a test compiled one, the others would idle until it was done.
LINK_gcc := gcc
LINK_library := gcc -shared -fPIC
LINK_clang := --hooks binary clang
LINK_clang-source := --hooks source clang
COMMON_RUNTIMES := $(addprefix runtime-for-,gcc library clang clang-source)
runtime-for-%: $(BUILD)/callsight
	@mkdir -p $(BUILD)/tests && cd $(BUILD)/tests && echo 'int main(void) { return 0; }' >$@.c && \
	    CALLSIGHT_HOME=$$PWD/home ../callsight cc $(LINK_$*) $@.c -o $@

.PHONY: test test-sanitized $(SUITES:%=test-%)
test:
	@.ci/install-packages build test
	@$(MAKE) $(JOBS) all $(COMMON_RUNTIMES) $(SUITES:%=$(BUILD)/tests/%-tests)
	@$(MAKE) -j1 --keep-going $(SUITES:%=test-%)

$(SUITES:%=test-%): test-%: all $(BUILD)/tests/%-tests
	@echo "== $* tests"
	@$(TEST_ENVIRONMENT) $(BUILD)/tests/$*-tests $(if $(ONLY),--filter '$(ONLY)') </dev/null

# GCC 12's ASan crashes at random under the wide address randomisation of recent kernels.
test-sanitized:
	@$(MAKE) $(JOBS) $(SANITIZED) all $(BUILD)/sanitized/tests/unit-tests
	@$(if $(shell setarch -R true 2>&1),,setarch -R) $(MAKE) $(SANITIZED) test-unit
