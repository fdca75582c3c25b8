# The runtime as the tests link it: once for each compiler, with its warnings shown as errors.
RUNTIME_TEST_COMPILERS := gcc clang aarch64-linux-gnu-gcc arm-linux-gnueabihf-gcc \
                          powerpc-linux-gnu-gcc s390x-linux-gnu-gcc
RUNTIME_TEST_FOLDER := $(BUILD)/tests/runtime-objects
RUNTIME_TEST_SOURCES := runtime/trace.c $(wildcard runtime/*.h runtime/*/*.h runtime/*/*/*.h)
compile_test_runtime = echo "  compile runtime/trace.c with $(1)" && mkdir -p $(@D) && \
    $(if $(shell command -v ccache),ccache) $(1) -O2 -fPIC -fno-plt -fno-stack-protector \
    -DCALLSIGHT_WARNINGS -Wall -Wextra -Werror -c -o $@ runtime/trace.c

$(RUNTIME_TEST_FOLDER)/%-wrapping.o: $(RUNTIME_TEST_SOURCES)
	@$(call compile_test_runtime,$* -DCALLSIGHT_STATIC_TLS -DCALLSIGHT_WRAP_JUMPS -DCALLSIGHT_BINARY_HOOKS)
$(RUNTIME_TEST_FOLDER)/%.o: $(RUNTIME_TEST_SOURCES)
	@$(call compile_test_runtime,$*)

$(BUILD)/tests/runtime-tests: | $(RUNTIME_TEST_COMPILERS:%=$(RUNTIME_TEST_FOLDER)/%.o) \
                                $(RUNTIME_TEST_FOLDER)/gcc-wrapping.o \
                                $(RUNTIME_TEST_FOLDER)/clang-wrapping.o
