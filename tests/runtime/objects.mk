# The runtime as the tests link it by hand, with its warnings shown as errors. For the other
# machines they use the launcher, so only the warnings are checked here.
RUNTIME_TEST_OBJECTS := gcc gcc-wrapping clang clang-wrapping
RUNTIME_TEST_CHECKS := aarch64-linux-gnu-gcc arm-linux-gnueabihf-gcc powerpc-linux-gnu-gcc \
                       s390x-linux-gnu-gcc
RUNTIME_TEST_FOLDER := $(BUILD)/tests/runtime-objects
RUNTIME_TEST_SOURCES := runtime/trace.c $(wildcard runtime/*.h runtime/*/*.h runtime/*/*/*.h)
RUNTIME_TEST_WARNINGS := -DCALLSIGHT_WARNINGS -Wall -Wextra -Werror
compile_test_runtime = echo "  compile runtime/trace.c with $(1)" && mkdir -p $(@D) && \
    $(if $(shell command -v ccache),ccache) $(1) -O2 -fPIC -fno-plt -fno-stack-protector \
    $(RUNTIME_TEST_WARNINGS) -c -o $@ runtime/trace.c

$(RUNTIME_TEST_FOLDER)/%-wrapping.o: $(RUNTIME_TEST_SOURCES)
	@$(call compile_test_runtime,$* -DCALLSIGHT_STATIC_TLS -DCALLSIGHT_WRAP_JUMPS -DCALLSIGHT_BINARY_HOOKS)
$(RUNTIME_TEST_FOLDER)/%.o: $(RUNTIME_TEST_SOURCES)
	@$(call compile_test_runtime,$*)
$(RUNTIME_TEST_FOLDER)/%.checked: $(RUNTIME_TEST_SOURCES)
	@echo "  check   runtime/trace.c with $*" && mkdir -p $(@D)
	@$* $(RUNTIME_TEST_WARNINGS) -fsyntax-only runtime/trace.c && touch $@

$(BUILD)/tests/runtime-tests: | $(RUNTIME_TEST_OBJECTS:%=$(RUNTIME_TEST_FOLDER)/%.o) \
                                $(RUNTIME_TEST_CHECKS:%=$(RUNTIME_TEST_FOLDER)/%.checked)
